#include "symbols/name/runtime_code.h"

#include <unistd.h>

#include "base/containers/groups.h"
#include "base/containers/sort.h"
#include "base/files.h"
#include "base/lines.h"
#include "model/builder.h"
#include "model/runtime_modules.h"

enum { MAX_LIST_SIZE = 1 << 30, LARGEST_KERNEL_FUNCTION = 1 << 20 };

struct listed_symbol {
    uint64_t address, size;
    struct text name;
};

struct symbol_list {
    struct warnings *warnings;
    struct buffer contents;
    ARRAY(struct listed_symbol) symbols;
};

static void list_deinit(struct symbol_list *list)
{
    buffer_deinit(&list->contents);
    free(list->symbols.items);
}

/* Reads the file if nothing has been read yet. Takes over `path`. */
static void try_file(struct symbol_list *list, char *path)
{
    struct error *error = !list->contents.size && is_regular_file(path)
                              ? read_regular_file(path, MAX_LIST_SIZE, &list->contents)
                              : NULL;
    if (error) {
        warnings_note(list->warnings, "cannot use a list of symbols: %s", error->message);
        list->contents.size = 0;
    }
    error_destroy(error);
    free(path);
}

static struct lines lines_of_list(const struct symbol_list *list)
{
    return lines_of((struct text){list->contents.data, list->contents.size});
}

/* The first position from `at` on that is not yet named. `next` leads past the named ones. */
static size_t skip_named(size_t *next, size_t at)
{
    while (next[at] != at) {
        next[at] = next[next[at]];
        at = next[at];
    }
    return at;
}

/* Names each location by the last symbol in the list that covers its address. */
static void apply_list(struct profile *profile, struct ids locations,
                       const struct symbol_list *list, uint64_t bias, bool by_offset)
{
    AUTO_FREE ARRAY(struct keyed_id) wanted = {0};
    for (size_t i = 0; i < locations.count; i++) {
        const struct location *location = &profile->locations.items[locations.items[i]];
        uint64_t address = by_offset ? location->address.offset + bias : location->runtime_address;
        if (!location->frame_count)
            array_push(&wanted, (struct keyed_id){address_adjust(location->address, address),
                                                  locations.items[i]});
    }
    sort_keyed_ids(wanted.items, wanted.count);
    AUTO_FREE size_t *next = allocate(wanted.count + 1, sizeof *next);
    for (size_t at = 0; at <= wanted.count; at++)
        next[at] = at;
    for (size_t i = list->symbols.count; i-- > 0;) {
        const struct listed_symbol *symbol = &list->symbols.items[i];
        for (size_t at =
                 skip_named(next, seek_keyed_id(wanted.items, wanted.count, symbol->address));
             at < wanted.count && wanted.items[at].key - symbol->address < symbol->size;
             at = skip_named(next, at)) {
            const struct location *location = &profile->locations.items[wanted.items[at].id];
            next[at] = at + 1;
            struct function function = {.name = profile_text(profile, symbol->name),
                                        .module =
                                            profile->modules.items[location->address.module].name};
            struct frame frame = {.function = profile_add_function(profile, function)};
            profile_name_location(profile, wanted.items[at].id, &frame, 1);
        }
    }
}

/* Lines of "START SIZE NAME", which the JIT writes to /tmp/perf-PID.map. */
static void name_jit_code(struct profile *profile, const struct module *module,
                          struct ids locations, const struct symbol_options *options,
                          struct warnings *warnings)
{
    struct text digits = text_of(module->path + strlen(JIT_PATH_PREFIX));
    uint64_t pid;
    if (!text_take_u64(&digits, &pid))
        return;
    AUTO_FREE char *name = string_format("/tmp/perf-%llu.map", (unsigned long long)pid);
    AUTO(list_deinit) struct symbol_list list = {warnings};
    if (module->profile_directory)
        try_file(&list, path_join(module->profile_directory, path_base(name)));
    array_each (sysroot, &options->sysroots)
        try_file(&list, path_join(*sysroot, name));
    try_file(&list, string_copy(name));

    for (struct lines lines = lines_of_list(&list); lines_next_content(&lines);) {
        struct listed_symbol symbol;
        if (text_take_hex(&lines.line, &symbol.address) &&
            text_take_hex(&lines.line, &symbol.size)) {
            symbol.name = text_trim(lines.line);
            array_push(&list.symbols, symbol);
        }
    }
    apply_list(profile, locations, &list, 0, true);
}

/* /sys/kernel/notes holds the running kernel's build ID among other ELF notes. */
static bool is_running_kernel(const char *build_id)
{
    AUTO(buffer_deinit) struct buffer digits = {0};
    AUTO(close_fd) int fd = -1;
    error_destroy(open_regular_file("/sys/kernel/notes", &fd));
    uint8_t notes[4096];
    ssize_t size = read(fd, notes, sizeof notes);
    buffer_hex(&digits, (struct bytes){notes, (size_t)MAX(size, 0)});
    return strstr(buffer_string(&digits), build_id) != NULL;
}

/* Lines of "ADDRESS TYPE NAME", ascending. Returns the address of _text, or 0. */
static uint64_t parse_kallsyms(struct symbol_list *list)
{
    uint64_t text_start = 0;
    struct listed_symbol *last = NULL;
    for (struct lines lines = lines_of_list(list); lines_next(&lines);) {
        struct listed_symbol symbol = {0};
        if (!text_take_hex(&lines.line, &symbol.address))
            continue;
        struct text type = text_take_word(&lines.line);
        symbol.name = text_take_word(&lines.line);
        if (last && !last->size && symbol.address - last->address < LARGEST_KERNEL_FUNCTION)
            last->size = symbol.address - last->address;
        if (text_is(symbol.name, "_text"))
            text_start = symbol.address;
        if (type.length == 1 && strchr("tTwW", type.data[0])) {
            array_push(&list->symbols, symbol);
            last = &array_last(&list->symbols);
        }
    }
    return text_start;
}

/* With vmlinux at hand, the kernel is an ordinary module, with lines and inlined calls. */
static bool use_kernel_image(struct profile *profile, const struct module *kernel,
                             struct ids locations, const struct bindings *bindings)
{
    array_each (given, &bindings->given) {
        if (!binary_has_build_id(*given, kernel->build_id))
            continue;
        array_each (symbol, &(*given)->symbols) {
            if (strcmp(symbol->name, "_text") != 0)
                continue;
            for (size_t i = 0; i < locations.count; i++) {
                struct address *address = &profile->locations.items[locations.items[i]].address;
                address->offset += address->space == ADDRESS_LOAD_RELATIVE ? symbol->address : 0;
                address->space = ADDRESS_LINK_TIME;
            }
            return true;
        }
    }
    return false;
}

static void name_kernel_code(struct profile *profile, uint32_t id, const struct groups *by_module,
                             const struct symbol_options *options, struct warnings *warnings)
{
    const struct module kernel = profile->modules.items[id];
    AUTO(list_deinit) struct symbol_list list = {warnings};
    array_each (directory, &options->debug_directories)
        try_file(&list, path_join(*directory, "kallsyms"));
    const char *home = getenv("HOME");
    bool is_hex = build_id_is_valid(kernel.build_id);
    if (is_hex && is_running_kernel(kernel.build_id))
        try_file(&list, string_copy("/proc/kallsyms"));
    if (is_hex && home) /* perf's own cache */
        try_file(&list,
                 string_format("%s/.debug/%s/%s/kallsyms", home, KERNEL_MODULE, kernel.build_id));
    bool is_identified = list.contents.size > 0;
    if (!kernel.build_id)
        try_file(&list, string_copy("/proc/kallsyms"));

    /* Without a build ID, only the same randomized address shows that this is the same boot. */
    uint64_t text_start = parse_kallsyms(&list);
    bool same_boot = text_start == kernel.map_start;
    if (!text_start || !(is_identified || same_boot))
        return;
    apply_list(profile, groups_get(by_module, id), &list, text_start, true);
    for (uint32_t other = 0; same_boot && other < profile->modules.count; other++)
        if (other != id && profile->modules.items[other].map_start > text_start)
            apply_list(profile, groups_get(by_module, other), &list, 0, false);
}

static bool has_unnamed(const struct profile *profile, struct ids locations)
{
    for (size_t i = 0; i < locations.count; i++)
        if (!profile->locations.items[locations.items[i]].frame_count)
            return true;
    return false;
}

void name_runtime_code(struct profile *profile, const struct bindings *bindings,
                       const struct symbol_options *options, struct warnings *warnings)
{
    AUTO(groups_deinit) struct groups by_module = {0};
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.items[id];
        bool is_kernel = module->path && strcmp(module->path, KERNEL_MODULE) == 0;
        if (!is_kernel && !(module->path && starts_with(module->path, JIT_PATH_PREFIX)))
            continue;
        if (!by_module.starts)
            groups_init_by(&by_module, profile->modules.count, &profile->locations, address.module);
        struct ids locations = groups_get(&by_module, id);
        if (!has_unnamed(profile, locations))
            continue;
        if (!is_kernel)
            name_jit_code(profile, module, locations, options, warnings);
        else if (!use_kernel_image(profile, module, locations, bindings))
            name_kernel_code(profile, id, &by_module, options, warnings);
    }
}
