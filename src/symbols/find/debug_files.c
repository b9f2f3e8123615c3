#include "symbols/find/debug_files.h"

#include <libdeflate.h>
#include <lzma.h>

#include "base/files.h"
#include "symbols/binary/containers.h"
#include "symbols/binary/elf_sections.h"
#include "symbols/dwarf/cursor.h"
#include "symbols/find/debuginfod.h"
#include "symbols/find/search_paths.h"

/* What makes a file the right one, and the best such file so far. */
struct hunt {
    const struct debug_search *search;
    const char *build_id;
    bool by_checksum;
    uint32_t checksum;
    bool needs_dwarf; /* symbols alone would add nothing */
    struct binary *found;
    struct string_pool seen;
};

static bool is_over(const struct hunt *hunt)
{
    return hunt->found && (hunt->found->has_dwarf || hunt->found->sections.count == 0);
}

static uint32_t checksum_of(const struct binary *binary)
{
    struct bytes image = elf_image(binary->elf);
    return libdeflate_crc32(0, image.data, image.size);
}

/* What names a dwz file: a path, and its build ID or DWARF 5's checksum, for the caller to free. */
struct alternate_link {
    const char *name;
    char *identity;
    bool is_own; /* the file is that one itself */
};

static struct alternate_link read_alternate_link(const struct binary *file)
{
    struct cursor in =
        cursor_of(elf_section_named(file, ".gnu_debugaltlink", NULL), file->encoding);
    bool is_standard = !in.bytes.size;
    struct alternate_link link = {0};
    if (is_standard) {
        in.bytes = elf_section_named(file, ".debug_sup", NULL);
        cursor_u16(&in);
        link.is_own = cursor_u8(&in);
    }
    link.name = cursor_c_string(&in);
    uint64_t size = is_standard ? cursor_uleb(&in) : cursor_left(&in);
    const uint8_t *identity = cursor_take(&in, size);
    link.identity = build_id_format((struct bytes){identity, identity ? size : 0});
    return link;
}

static bool has_identity(const struct binary *file, const char *wanted)
{
    if (binary_has_build_id(file, wanted))
        return true;
    struct alternate_link link = read_alternate_link(file);
    AUTO_FREE char *identity = link.identity;
    return link.is_own && identity && wanted && strcmp(identity, wanted) == 0;
}

/* NULL if there is none. */
static const char *objection_to(const struct hunt *hunt, const struct binary *file)
{
    if (hunt->by_checksum && checksum_of(file) != hunt->checksum)
        return "its checksum is not the one in .gnu_debuglink, so it is from another build";
    if (!hunt->by_checksum && !has_identity(file, hunt->build_id))
        return "its build ID differs, so it is from another build";
    /* A dwz file has no code, and may hold nothing but strings. */
    if (!file->has_dwarf && file->sections.count && (file->stripped || hunt->needs_dwarf))
        return "it has no debug data";
    return NULL;
}

static void consider(struct hunt *hunt, const char *path)
{
    size_t seen_count = hunt->seen.strings.count;
    if (!path || is_over(hunt) || string_pool_id(&hunt->seen, text_of(path)) < seen_count)
        return;
    struct binary *file = try_binary(path, hunt->search->tried);
    const char *objection = file ? objection_to(hunt, file) : NULL;
    if (objection) {
        array_push(hunt->search->tried, string_format("%s: %s", path, objection));
        binary_destroy(file);
    } else if (file) {
        binary_destroy(hunt->found);
        hunt->found = file;
        hunt->needs_dwarf = true;
    }
}

/* Also empties the list. */
static void consider_all(struct hunt *hunt, string_array *places)
{
    array_each (place, places)
        consider(hunt, *place);
    owned_strings_deinit(places);
    *places = (string_array){0};
}

static void hunt_by_build_id(struct hunt *hunt)
{
    array_each (given, &hunt->search->bindings->given)
        if (has_identity(*given, hunt->build_id))
            consider(hunt, (*given)->path);
    string_array places = {0};
    list_build_id_places(hunt->build_id, hunt->search->options, &places);
    consider_all(hunt, &places);
}

static void hunt_by_link(struct hunt *hunt, const struct binary *binary)
{
    struct cursor link =
        cursor_of(elf_section_named(binary, ".gnu_debuglink", NULL), binary->encoding);
    const char *name = cursor_c_string(&link);
    cursor_seek(&link, (link.offset + 3) / 4 * 4);
    hunt->checksum = cursor_u32(&link);
    if (cursor_failed(&link) || !*name || is_over(hunt))
        return;
    hunt->by_checksum = true;
    array_each (given, &hunt->search->bindings->given)
        if ((*given)->is_debug_only)
            consider(hunt, (*given)->path);
    string_array places = {0};
    list_link_places(binary->path, name, hunt->search->module, hunt->search->options, &places);
    consider_all(hunt, &places);
    hunt->by_checksum = false;
}

/* An unstripped copy, or NAME.debug without a link to it. Absent ones are not worth a word. */
static void hunt_for_copy(struct hunt *hunt, const struct binary *binary)
{
    if (is_over(hunt) || !hunt->build_id)
        return;
    const struct debug_search *search = hunt->search;
    AUTO(owned_strings_deinit) string_array places = {0};
    AUTO_FREE char *name = string_format("%s.debug", path_base(binary->path));
    list_link_places(binary->path, name, search->module, search->options, &places);
    list_program_places(search->module, search->options, &places);
    array_each (place, &places)
        if (is_regular_file(*place))
            consider(hunt, *place);
}

static void hunt_on_servers(struct hunt *hunt)
{
    if (is_over(hunt))
        return;
    AUTO_FREE char *path =
        debuginfod_fetch(DEBUGINFOD_DEBUG_DATA, hunt->build_id, hunt->search->tried);
    consider(hunt, path);
}

static struct error *unxz(struct bytes packed, struct buffer *out)
{
    enum { MAX_MINIDEBUGINFO_SIZE = 256 << 20, STEP = 1 << 16 };
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret state = lzma_stream_decoder(&stream, MAX_MINIDEBUGINFO_SIZE, 0);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    while (state == LZMA_OK && out->size < MAX_MINIDEBUGINFO_SIZE) {
        stream.next_out = (uint8_t *)buffer_reserve(out, STEP);
        stream.avail_out = STEP;
        state = lzma_code(&stream, LZMA_FINISH);
        out->size += STEP - stream.avail_out;
    }
    lzma_end(&stream);
    if (state == LZMA_OK || state == LZMA_MEMLIMIT_ERROR)
        return error_create("it needs more than the limit of %d MiB", MAX_MINIDEBUGINFO_SIZE >> 20);
    return state == LZMA_STREAM_END ? NULL : error_create("its xz data is damaged");
}

/* MiniDebugInfo is a small ELF file with a symbol table, compressed into a section. */
static struct binary *open_embedded(const struct binary *binary, string_array *tried)
{
    struct bytes packed = elf_section_named(binary, ".gnu_debugdata", NULL);
    if (!packed.size)
        return NULL;
    struct buffer image = {0};
    struct binary *file = allocate_zeroed(1, sizeof *file);
    struct error *error = unxz(packed, &image);
    if (!error)
        error = elf_read_memory(image.data, image.size, file);
    file->owned_data = image.data;
    file->path = string_copy(binary->path);
    file->is_embedded = true;
    file->has_dwarf = false;
    if (error) {
        array_push(tried, string_format("%s: .gnu_debugdata: %s", binary->path, error->message));
        binary_release(&file);
    }
    error_destroy(error);
    return file;
}

static void attach_debug_file(struct binary *binary, const struct debug_search *search)
{
    struct hunt hunt = {search, binary->build_id, .needs_dwarf = !binary->stripped};
    string_pool_add(&hunt.seen, text_of(binary->path));
    hunt_by_build_id(&hunt);
    hunt_by_link(&hunt, binary);
    hunt_for_copy(&hunt, binary);
    hunt_on_servers(&hunt);
    string_pool_deinit(&hunt.seen);
    binary->debug =
        hunt.found || !binary->stripped ? hunt.found : open_embedded(binary, search->tried);
}

static void attach_alternate(struct binary *holder, const struct debug_search *search)
{
    struct alternate_link link = read_alternate_link(holder);
    AUTO_FREE char *build_id = link.identity;
    if (!build_id || link.is_own)
        return;
    struct hunt hunt = {search, build_id};
    string_array places = {0};
    list_link_places(holder->path, link.name, search->module, search->options, &places);
    consider_all(&hunt, &places);
    hunt_by_build_id(&hunt);
    hunt_on_servers(&hunt);
    string_pool_deinit(&hunt.seen);
    holder->alternate = hunt.found;
    holder->lacks_alternate = !hunt.found;
}

void debug_files_search(struct binary *binary, const struct debug_search *search)
{
    if (!binary->has_dwarf && !binary->debug)
        attach_debug_file(binary, search);
    struct binary *holder = binary->has_dwarf ? binary : binary->debug;
    if (holder && holder->has_dwarf && !holder->alternate)
        attach_alternate(holder, search);
}

void debug_files_attach(struct binary *binary, const string_array *directories)
{
    AUTO(owned_strings_deinit) string_array tried = {0};
    struct module module = {.path = binary->path, .name = path_base(binary->path)};
    struct bindings none = {0};
    struct symbol_options options = {.debug_directories = *directories};
    debug_files_search(binary, &(struct debug_search){&module, &none, &options, &tried});
}
