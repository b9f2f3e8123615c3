#include "targets.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/shell/words.h"
#include "compat/gprof/symspec.h"
#include "formats/gperftools/pprof_names.h"
#include "formats/memory_map.h"
#include "load/expansion.h"
#include "load/remote/server_replies.h"
#include "model/merge.h"
#include "reports.h"
#include "reports/short_names.h"
#include "sources/address.h"
#include "sources/source.h"
#include "symbols/binary/open.h"
#include "symbols/dwarf/dwarf.h"
#include "symbols/name/demangle.h"
#include "symbols/unwind/snapshots.h"

enum { MAX_SIZE = 16 << 20 };

/* Chooses what to do with an input. Unlike base/containers/hash.h it is the same in every run. */
static uint32_t checksum(struct bytes bytes)
{
    return libdeflate_crc32(0, bytes.data, bytes.size);
}

/* What the program on the command line would have told the reader; the input's size picks one. */
static struct read_options options_for(const char *format, struct bytes bytes)
{
    static const struct encoding encodings[] = {{0}, {8, false}, {4, false}, {8, true}, {4, true}};
    return (struct read_options){.format = format,
                                 .encoding = encodings[bytes.size % COUNT_OF(encodings)],
                                 .thread_records = bytes.size % 2,
                                 .jobs = 1,
                                 .max_size = MAX_SIZE};
}

/*
 * Keeps a profile's paths among the samples, whatever they have been mutated into. Build IDs go
 * too, since the system's own debug files would take most of the time.
 */
static void confine_paths(struct profile *profile, bool with_programs)
{
    array_each (module, &profile->modules) {
        const char *name = module->path ? path_base(module->path) : NULL;
        bool is_sample = name && (starts_with(name, "shop") || starts_with(name, "libmix"));
        if (module->path && module->path[0] != '[')
            module->path = profile_string(profile, is_sample ? name : "absent");
        module->build_id = is_sample ? module->build_id : NULL;
        module->profile_directory = with_programs ? profile_string(profile, "gperftools") : NULL;
    }
    array_each (frame, &profile->frames)
        frame->file = frame->file ? profile_string(profile, path_base(frame->file)) : NULL;
    array_each (function, &profile->functions)
        function->file = function->file ? profile_string(profile, path_base(function->file)) : NULL;
}

/* Adding a profile to itself reaches the code that fleets use. */
static struct error *double_profile(struct profile **profile, struct warnings *warnings)
{
    AUTO(profile_release) struct profile *single = *profile;
    *profile = profile_create();
    TRY(profile_merge(*profile, single, 1, warnings));
    return profile_merge(*profile, single, 1, warnings);
}

/* Goes on to a report for one input in `rarity`. Without `format`, programs are read too. */
static struct error *read_and_report(const char *format, struct bytes bytes, size_t rarity)
{
    AUTO(warnings_deinit) struct warnings warnings = {0};
    AUTO(profile_release) struct profile *profile = profile_create();
    struct input input = {"input", bytes, options_for(format, bytes), &warnings};
    struct dwarf_unwinder unwinder =
        dwarf_unwinder_of(&(string_array){0}, &(struct symbol_options){.jobs = 1});
    input.options.unwinder = &unwinder.unwinder;
    TRY(format_read(&input, profile));
    TRY(check_expansion(profile, DEFAULT_MAX_INPUT_SIZE));
    size_t variant = checksum(bytes);
    if (variant % rarity)
        return NULL;
    variant /= rarity;
    if (variant % 4 == 0)
        TRY(double_profile(&profile, &warnings));
    confine_paths(profile, !format);
    AUTO(draft_deinit) struct draft draft = {0};
    AUTO(loaded_deinit) struct loaded loaded = {0};
    if (!format && profile->evidence == EVIDENCE_COUNTED_ARCS)
        TRY(bindings_give(&draft.programs, "gmon/x86_64-nopie/calls"));
    TRY(batches_add(&draft.batches, profile, &warnings));
    profile = NULL;
    TRY(draft_finish(&draft, &(struct load_options){.jobs = 1}, &warnings, &loaded));
    fuzz_report(&loaded, variant / 4);
    return NULL;
}

static void fuzz_whole(struct bytes bytes)
{
    AUTO(buffer_deinit) struct buffer contents = {0};
    buffer_add(&contents, bytes.data, bytes.size);
    struct error *error = source_decode("input", &contents, MAX_SIZE);
    if (!error)
        error = read_and_report(NULL, buffer_bytes(&contents), 1);
    error_destroy(error);
}

static void fuzz_memory_map(struct bytes bytes)
{
    AUTO(profile_release) struct profile *profile = profile_create();
    AUTO(memory_map_deinit) struct memory_map map = {.profile = profile};
    struct lines lines = lines_of((struct text){(const char *)bytes.data, bytes.size});
    memory_map_read(&map, &lines);
    for (size_t i = 0; i < map.mappings.count; i++)
        memory_map_locate_return(&map, map.mappings.items[i].end);
}

/* For code that opens its input by name. The file lives in memory until `fd` is closed. */
static char *put_in_file(struct bytes bytes, int *fd)
{
    *fd = memfd_create("input", MFD_CLOEXEC);
    if (write(*fd, bytes.data, bytes.size) != (ssize_t)bytes.size)
        abort();
    return string_format("/proc/self/fd/%d", *fd);
}

static void fuzz_front_ends(struct bytes bytes)
{
    AUTO(close_fd) int fd = -1;
    AUTO_FREE char *path = put_in_file(bytes, &fd);
    fuzz_old_tools(path);
}

static void fuzz_program(struct bytes bytes)
{
    AUTO(close_fd) int fd = -1;
    AUTO_FREE char *path = put_in_file(bytes, &fd);
    AUTO(binary_release) struct binary *binary = NULL;
    error_destroy(binary_open(path, &binary));
    if (!binary)
        return;
    AUTO(function_table_deinit) struct function_table table = {0};
    function_table_init(&table, binary);
    AUTO_FREE u64_array addresses = {0};
    array_each (extent, &table.extents)
        array_push(&addresses, extent->start);
    AUTO(source_frames_deinit) struct source_frames frames = {0};
    dwarf_resolve(binary, addresses.items, addresses.count, &frames);
}

static struct text text_of_bytes(struct bytes bytes)
{
    return (struct text){(const char *)bytes.data, bytes.size};
}

static void fuzz_symspec(struct bytes bytes)
{
    struct symspec spec = symspec_parse(text_of_bytes(bytes));
    if (spec.file.length + spec.name.length > bytes.size)
        abort();
}

static void fuzz_name(struct bytes bytes)
{
    AUTO_FREE char *linkage_name = string_copy_n((const char *)bytes.data, bytes.size);
    AUTO(buffer_deinit) struct buffer name = {0};
    AUTO(buffer_deinit) struct buffer shortened = {0};
    demangle(linkage_name, &name);
    shorten_name(buffer_string(&name), DROP_BOTH, &shortened);
    pprof_short_name(text_of(buffer_string(&name)), false, &shortened);
}

/* Addresses are only parsed here, never contacted. */
static void fuzz_operand(struct bytes bytes)
{
    AUTO_FREE char *typed = string_copy_n((const char *)bytes.data, bytes.size);
    AUTO(owned_strings_deinit) string_array urls = {0};
    error_destroy(address_expand(typed, &urls));
    free(url_describe(typed));
    AUTO(shell_line_deinit) struct shell_line line = {0};
    error_destroy(shell_line_parse(typed, &line));
}

static void fuzz_server_reply(struct bytes bytes)
{
    AUTO(buffer_deinit) struct buffer table = {0};
    AUTO(buffer_deinit) struct buffer file_name = {0};
    uint64_t count;
    reply_symbol_count(text_of_bytes(bytes), &count);
    free(reply_program(text_of_bytes(bytes)));
    reply_symbols(text_of_bytes(bytes), &table);
    append_name_part(&file_name, text_of_bytes(bytes));
    if (strchr(buffer_string(&file_name), '/'))
        abort();
}

static const struct {
    const char *name;
    void (*run)(struct bytes bytes);
} others[] = {
    {"whole", fuzz_whole},
    {"old-tools", fuzz_front_ends},
    {"memory-map", fuzz_memory_map},
    {"elf", fuzz_program},
    {"pe", fuzz_program}, /* the same, from other seeds */
    {"name", fuzz_name},
    {"symspec", fuzz_symspec},
    {"operand", fuzz_operand},
    {"server-reply", fuzz_server_reply},
};

const char *fuzz_target_at(size_t position)
{
    if (position < COUNT_OF(others))
        return others[position].name;
    const struct format *format = format_at(position - COUNT_OF(others));
    return format ? format->name : NULL;
}

bool fuzz_run(const char *target, struct bytes bytes)
{
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (strcmp(others[i].name, target) == 0) {
            others[i].run(bytes);
            return true;
        }
    }
    /* Reports are slow beside parsing, so only some inputs go that far. */
    if (format_named(target))
        error_destroy(read_and_report(target, bytes, 8));
    return format_named(target) != NULL;
}
