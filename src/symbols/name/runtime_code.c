#include "symbols/name/runtime_code.h"

#include "base/containers/groups.h"
#include "base/containers/sort.h"
#include "base/files.h"
#include "model/runtime_modules.h"
#include "symbols/name/kernel.h"
#include "symbols/name/symbol_list.h"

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
                       const struct symbol_list *list)
{
    AUTO_FREE ARRAY(struct keyed_id) wanted = {0};
    for (size_t i = 0; i < locations.count; i++) {
        const struct location *location = &profile->locations.items[locations.items[i]];
        uint64_t address = location->address.offset;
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
            next[at] = at + 1;
            symbol_list_name(profile, wanted.items[at].id, symbol);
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
    AUTO(symbol_list_deinit) struct symbol_list list = {warnings};
    if (module->profile_directory)
        symbol_list_try(&list, path_join(module->profile_directory, path_base(name)));
    array_each (sysroot, &options->sysroots)
        symbol_list_try(&list, path_join(*sysroot, name));
    symbol_list_try(&list, string_copy(name));

    for (struct lines lines = symbol_list_lines(&list); lines_next_content(&lines);) {
        struct listed_symbol symbol = {0};
        if (text_take_hex(&lines.line, &symbol.address) &&
            text_take_hex(&lines.line, &symbol.size)) {
            symbol.name = text_trim(lines.line);
            array_push(&list.symbols, symbol);
        }
    }
    apply_list(profile, locations, &list);
}

void name_runtime_code(struct profile *profile, const struct bindings *bindings,
                       const struct symbol_options *options, struct warnings *warnings)
{
    AUTO(groups_deinit) struct groups by_module = {0};
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.items[id];
        bool is_kernel = module->path && starts_with(module->path, KERNEL_MODULE);
        if (!is_kernel && !(module->path && starts_with(module->path, JIT_PATH_PREFIX)))
            continue;
        if (!by_module.starts)
            groups_init_by(&by_module, profile->modules.count, &profile->locations, address.module);
        if (is_kernel)
            name_kernel_code(
                &(struct kernel_naming){profile, id, &by_module, bindings, options, warnings});
        else if (has_unnamed(profile, groups_get(&by_module, id)))
            name_jit_code(profile, module, groups_get(&by_module, id), options, warnings);
    }
}
