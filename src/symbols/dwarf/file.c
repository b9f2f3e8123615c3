#include "symbols/dwarf/file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/version.h>
#include <errno.h>
#include <libdeflate.h>
#include <zstd.h>

#include "base/files.h"
#include "base/parallel.h"
#include "symbols/binary/elf_sections.h"
#include "symbols/dwarf/image.h"

enum {
    COMPRESSED_ZSTD = 2,
    /* Deflate cannot do better, so a header that claims more is damaged. */
    MAX_SECTION_EXPANSION = 1032,
};

static const char damaged_section[] = "a compressed debug section is damaged";

/* NULL if the section is not one of DWARF's. */
static const char *debug_suffix(const char *name)
{
    if (starts_with(name, ".debug_"))
        return name + strlen(".debug_");
    return starts_with(name, ".zdebug_") ? name + strlen(".zdebug_") : NULL;
}

static const char *const section_names[DEBUG_SECTION_COUNT] = {
    ".debug_info",        ".debug_line", ".debug_abbrev", ".debug_str",      ".debug_line_str",
    ".debug_str_offsets", ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_frame"};

static enum dwarf_section section_kind(const char *name)
{
    const char *suffix = debug_suffix(name);
    enum dwarf_section kind = DEBUG_INFO;
    while (kind < DEBUG_SECTION_COUNT &&
           (!suffix || strcmp(suffix, debug_suffix(section_names[kind])) != 0))
        kind++;
    return kind;
}

struct inflation {
    struct dwarf_sections *sections;
    enum dwarf_section kind;
    uint32_t method;
    struct bytes packed;
    uint64_t size;
    uint8_t *data;
};

typedef ARRAY(struct inflation) inflation_array;

static void inflate_section(void *context, size_t task, size_t worker)
{
    (void)worker;
    const struct inflation *job = (const struct inflation *)context + task;
    uint8_t *data = job->data;
    bool whole = false;
    if (job->method == ELFCOMPRESS_ZLIB) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        if (!inflater)
            out_of_memory();
        whole = libdeflate_zlib_decompress(inflater, job->packed.data, job->packed.size, data,
                                           job->size, NULL) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    } else if (job->method == COMPRESSED_ZSTD) {
        whole = ZSTD_decompress(data, job->size, job->packed.data, job->packed.size) == job->size;
    }
    if (whole)
        job->sections->contents[job->kind] = (struct bytes){data, job->size};
    else
        job->sections->faults[job->kind] = damaged_section;
}

/* Returns the fault, if any. The older .zdebug form has "ZLIB" and a big-endian size. */
static const char *read_compression(struct cursor in, bool is_standard, struct inflation *job)
{
    if (is_standard) {
        job->method = cursor_u32(&in);
        cursor_take(&in, in.encoding.word_size - 4);
        job->size = cursor_word(&in);
        cursor_word(&in);
    } else {
        job->method = ELFCOMPRESS_ZLIB;
        in.encoding.big_endian = true;
        cursor_u32(&in);
        job->size = cursor_u64(&in);
    }
    size_t size = cursor_left(&in);
    job->packed = (struct bytes){cursor_take(&in, size), size};
    if (!size || !job->size)
        return damaged_section;
    if (job->size / MAX_SECTION_EXPANSION >= size)
        return "a debug section claims to expand beyond the limit of 1,032 times";
    return NULL;
}

static size_t padded(uint64_t size)
{
    return (size + 7) / 8 * 8;
}

/* Makes room for what `jobs` will inflate, and copies the other sections beside that. */
static void lay_out_image(struct dwarf_sections *sections, struct inflation *jobs, size_t count)
{
    uint64_t size = IMAGE_HEADER_SIZE + image_table_size(DEBUG_SECTION_COUNT);
    for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++)
        size += padded(sections->contents[kind].size);
    for (size_t i = 0; i < count; i++)
        size += padded(jobs[i].size);
    if (size > SIZE_MAX / 2)
        out_of_memory();
    sections->image = allocate(sections->image_size = size, 1);
    uint8_t *next = sections->image + IMAGE_HEADER_SIZE;
    for (struct bytes *plain = sections->contents; plain < sections->contents + DEBUG_SECTION_COUNT;
         plain++) {
        plain->data = plain->size ? memcpy(next, plain->data, plain->size) : NULL;
        next += padded(plain->size);
    }
    for (size_t i = 0; i < count; i++) {
        jobs[i].data = next;
        next += padded(jobs[i].size);
    }
}

static void find_sections(struct dwarf_sections *sections, const struct binary *file,
                          bool for_unwinding, inflation_array *jobs)
{
    sections->file = file && file->elf ? file : NULL;
    if (!sections->file)
        return;
    bool seen[DEBUG_SECTION_COUNT] = {0};
    size_t first = jobs->count;
    for (struct section_walk walk = {.elf = file->elf}; section_walk_next(&walk);) {
        struct inflation job = {sections, section_kind(walk.name)};
        if (job.kind == DEBUG_SECTION_COUNT || seen[job.kind] ||
            (job.kind == DEBUG_FRAME) != for_unwinding)
            continue;
        seen[job.kind] = true;
        struct bytes bytes = section_walk_bytes(&walk);
        bool is_standard = walk.header.sh_flags & SHF_COMPRESSED;
        if (!is_standard && walk.name[1] != 'z') {
            sections->contents[job.kind] = bytes;
            continue;
        }
        sections->faults[job.kind] =
            read_compression(cursor_of(bytes, file->encoding), is_standard, &job);
        if (!sections->faults[job.kind])
            array_push(jobs, job);
    }
    if (jobs->count > first)
        lay_out_image(sections, jobs->items + first, jobs->count - first);
}

static bool has_function_at_zero(const struct binary *binary)
{
    if (!binary_code_section(binary, 0))
        return false;
    array_each (symbol, &binary_with_symbols(binary)->symbols)
        if (!symbol->address && symbol->type == SYMBOL_FUNCTION)
            return true;
    return false;
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct inflation *)b)->size, ((const struct inflation *)a)->size);
}

/* Before DWARF 5, only split units have a table of addresses. */
static bool has_split_units(const struct dwarf_sections *sections)
{
    struct cursor in = cursor_of(sections->contents[DEBUG_INFO], sections->file->encoding);
    while (sections->contents[DEBUG_ADDR].size && cursor_left(&in) && !cursor_failed(&in)) {
        uint64_t length = cursor_u32(&in);
        length = length == UINT32_MAX ? cursor_u64(&in) : length;
        struct cursor header = in;
        if (cursor_u16(&header) < 5 || cursor_u8(&header) == DW_UT_skeleton)
            return true;
        cursor_take(&in, length);
    }
    return false;
}

/* libdw finds .dwo and .dwp files only beside a real file. Skeletons are small, so it may inflate
 * them again. */
static void finish_image(struct dwarf_sections *sections, const inflation_array *jobs)
{
    sections->is_read_in_place = !sections->file || !sections->image || has_split_units(sections);
    array_each (job, jobs)
        if (job->sections == sections && job->method == COMPRESSED_ZSTD &&
            !_ELFUTILS_PREREQ(0, 189))
            sections->is_read_in_place = false;
    if (sections->is_read_in_place)
        return;
    struct image_section listed[DEBUG_SECTION_COUNT];
    size_t count = 0;
    for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++) {
        struct bytes bytes = sections->contents[kind];
        if (bytes.size)
            listed[count++] = (struct image_section){
                section_names[kind], (uint64_t)(bytes.data - sections->image), bytes.size};
    }
    image_finish(sections->image, sections->image_size - image_table_size(DEBUG_SECTION_COUNT),
                 sections->file, listed, count);
}

void dwarf_files_load(struct dwarf_file *files, size_t count, size_t jobs)
{
    AUTO_FREE inflation_array inflations = {0};
    for (struct dwarf_file *file = files; file != files + count; file++) {
        const struct binary *holder = binary_with_dwarf(file->binary);
        find_sections(&file->own, holder, file->for_unwinding, &inflations);
        find_sections(&file->alternate, holder ? holder->alternate : NULL, file->for_unwinding,
                      &inflations);
        file->code_at_zero = has_function_at_zero(file->binary);
    }
    if (inflations.count)
        qsort(inflations.items, inflations.count, sizeof *inflations.items, largest_first);
    parallel_for(jobs, inflations.count, inflate_section, inflations.items);
    for (struct dwarf_file *file = files; file != files + count; file++) {
        finish_image(&file->own, &inflations);
        finish_image(&file->alternate, &inflations);
    }
}

void dwarf_file_deinit(struct dwarf_file *file)
{
    free(file->own.image);
    free(file->alternate.image);
    *file = (struct dwarf_file){0};
}

uint64_t dwarf_file_size(const struct dwarf_file *file)
{
    uint64_t size = 0;
    for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++)
        size += file->own.contents[kind].size + file->alternate.contents[kind].size;
    return size;
}

const char *dwarf_file_fault(const struct dwarf_file *file)
{
    const char *fault = NULL;
    for (size_t kind = 0; !fault && kind < DEBUG_SECTION_COUNT; kind++)
        fault = file->own.faults[kind] ? file->own.faults[kind] : file->alternate.faults[kind];
    return fault;
}

bool dwarf_is_live(const struct dwarf_file *file, uint64_t start)
{
    return start > 1 ? binary_code_section(file->binary, start) != NULL : file->code_at_zero;
}

/* libdw would inflate them all, and follow a dwz link without checking where it leads. */
static void hide_other_sections(Elf *elf, const struct dwarf_sections *sections)
{
    bool seen[DEBUG_SECTION_COUNT + 1] = {[DEBUG_SECTION_COUNT] = true};
    for (struct section_walk walk = {.elf = elf}; section_walk_next(&walk);) {
        enum dwarf_section kind = section_kind(walk.name);
        bool is_wanted = !seen[kind] && sections->contents[kind].size;
        seen[kind] = true;
        if (is_wanted || walk.header.sh_type == SHT_STRTAB) /* the sections' names are in one */
            continue;
        walk.header.sh_type = SHT_NOBITS;
        gelf_update_shdr(walk.section, &walk.header);
    }
}

bool dwarf_would_follow_link(Dwarf *dwarf)
{
    const char *name;
    const void *build_id;
    return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &build_id) > 0;
}

/* Dwarf_OOM asks for the attribute, which _Noreturn does not give. */
__attribute__((noreturn)) static void libdw_out_of_memory(void)
{
    out_of_memory();
}

static Dwarf *begin(const struct dwarf_sections *sections, Elf **elf)
{
    AUTO(close_fd) int fd = -1;
    if (sections->file && sections->is_read_in_place)
        error_destroy(open_regular_file(sections->file->path, &fd));
    errno = 0;
    *elf = fd >= 0                      ? elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL)
           : sections->is_read_in_place ? NULL
                                        : elf_memory((char *)sections->image, sections->image_size);
    /* libelf goes on without a mapping, and then has no sections. */
    if (!*elf || (fd >= 0 && errno == ENOMEM && !elf_rawfile(*elf, NULL))) {
        exit_if_out_of_memory(sections->file ? sections->file->path : NULL);
        return NULL;
    }
    if (sections->is_read_in_place)
        hide_other_sections(*elf, sections);
    Dwarf *dwarf = dwarf_begin_elf(*elf, DWARF_C_READ, NULL);
    if (!dwarf)
        exit_if_out_of_memory(sections->file ? sections->file->path : NULL);
    elf_cntl(*elf, ELF_C_FDDONE);
    if (!dwarf || dwarf_would_follow_link(dwarf)) {
        dwarf_end(dwarf);
        return NULL;
    }
    dwarf_new_oom_handler(dwarf, libdw_out_of_memory);
    return dwarf;
}

void dwarf_handle_open(struct dwarf_handle *handle, const struct dwarf_file *file)
{
    handle->dwarf = begin(&file->own, &handle->elf);
    handle->alternate = begin(&file->alternate, &handle->alternate_elf);
    if (handle->dwarf && handle->alternate)
        dwarf_setalt(handle->dwarf, handle->alternate);
}

void dwarf_handle_close(struct dwarf_handle *handle)
{
    dwarf_end(handle->dwarf);
    dwarf_end(handle->alternate);
    elf_end(handle->elf);
    elf_end(handle->alternate_elf);
    *handle = (struct dwarf_handle){0};
}
