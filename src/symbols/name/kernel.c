#include "symbols/name/kernel.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/containers/search.h"
#include "base/files.h"
#include "model/runtime_modules.h"
#include "symbols/name/symbol_list.h"

enum { LARGEST_FUNCTION = 1 << 20, PAGE = 4096 };

static const struct module *kernel_of(const struct kernel_naming *naming)
{
    return &naming->profile->modules.items[naming->kernel];
}

/* The symbol that the kernel's offsets count from. */
static const char *anchor_of(const struct module *kernel)
{
    const char *anchor = kernel->path + strlen(KERNEL_MODULE);
    return *anchor ? anchor : "_text";
}

/* /sys/kernel/notes holds the running kernel's build ID among other ELF notes. */
static bool has_running_build_id(const char *build_id)
{
    AUTO(buffer_deinit) struct buffer digits = {0};
    AUTO(close_fd) int fd = -1;
    error_destroy(open_regular_file("/sys/kernel/notes", &fd));
    uint8_t notes[4096];
    ssize_t size = read(fd, notes, sizeof notes);
    buffer_hex(&digits, (struct bytes){notes, (size_t)MAX(size, 0)});
    return strstr(buffer_string(&digits), build_id) != NULL;
}

static bool is_this_system(const char *system)
{
    struct utsname own;
    if (!system || uname(&own) != 0)
        return false;
    AUTO_FREE char *name = string_format("%s %s", own.nodename, own.release);
    return strcmp(name, system) == 0;
}

/* Ties keep the order of the file. */
static int by_address(const void *left, const void *right)
{
    const struct listed_symbol *a = left, *b = right;
    int order = COMPARE(a->address, b->address);
    return order ? order : COMPARE(a->name.data, b->name.data);
}

/* Each reaches the next address, or at most the end of its page if that is far. */
static void measure_symbols(struct symbol_list *list)
{
    qsort(list->symbols.items, list->symbols.count, sizeof *list->symbols.items, by_address);
    for (size_t i = 0; i < list->symbols.count; i++) {
        struct listed_symbol *symbol = &list->symbols.items[i];
        uint64_t gap =
            i + 1 < list->symbols.count ? symbol[1].address - symbol->address : UINT64_MAX;
        if (symbol->size)
            symbol->size = gap < LARGEST_FUNCTION ? gap : PAGE - symbol->address % PAGE;
    }
}

/*
 * Lines of "ADDRESS TYPE NAME [MODULE]", in any order. Returns the anchor's address; without one,
 * as where the addresses are hidden, the list is emptied.
 */
static uint64_t parse_kallsyms(struct symbol_list *list, const char *anchor)
{
    uint64_t anchor_address = 0;
    for (struct lines lines = symbol_list_lines(list); lines_next(&lines);) {
        struct listed_symbol symbol = {0};
        if (!text_take_hex(&lines.line, &symbol.address) || !symbol.address)
            continue;
        struct text type = text_take_word(&lines.line);
        symbol.name = text_take_word(&lines.line);
        symbol.module = text_take_word(&lines.line);
        if (text_is(symbol.name, anchor))
            anchor_address = symbol.address;
        if (text_starts_with(symbol.name, "$") || text_starts_with(symbol.name, ".L"))
            continue; /* marks for disassemblers */
        symbol.size = type.length == 1 && strchr("tTwW", type.data[0]) &&
                      !text_is(symbol.name, "_etext") && !text_is(symbol.name, "_einittext");
        array_push(&list->symbols, symbol);
    }
    if (anchor_address)
        measure_symbols(list);
    else
        list->contents.size = list->symbols.count = 0;
    return anchor_address;
}

/* Of several at one address, the last. */
static const struct listed_symbol *symbol_at(const struct symbol_list *list, uint64_t address)
{
    const struct listed_symbol *symbols = list->symbols.items;
    size_t after = FIRST_WHERE(at, list->symbols.count, symbols[at].address > address);
    return after && address - symbols[after - 1].address < symbols[after - 1].size
               ? &symbols[after - 1]
               : NULL;
}

/* A list and how far it can be trusted. */
struct kallsyms {
    struct symbol_list list;
    uint64_t anchor;
    bool is_given; /* by the user, who vouches for it */
};

static void kallsyms_deinit(struct kallsyms *found)
{
    symbol_list_deinit(&found->list);
}

static bool try_kallsyms(struct kallsyms *found, const struct module *kernel, char *path)
{
    symbol_list_try(&found->list, path);
    found->anchor = parse_kallsyms(&found->list, anchor_of(kernel));
    return found->anchor;
}

static bool find_kallsyms(const struct kernel_naming *naming, struct kallsyms *found)
{
    const struct module *kernel = kernel_of(naming);
    if (naming->profile->traits & TRAIT_RUNNING_KERNEL)
        return try_kallsyms(found, kernel, string_copy("/proc/kallsyms"));
    array_each (directory, &naming->options->debug_directories)
        if (try_kallsyms(found, kernel, path_join(*directory, "kallsyms")))
            return found->is_given = true;
    if (!kernel->build_id)
        return is_this_system(kernel->system) &&
               try_kallsyms(found, kernel, string_copy("/proc/kallsyms")) &&
               found->anchor == kernel->map_start;
    if (!build_id_is_valid(kernel->build_id))
        return false;
    if (has_running_build_id(kernel->build_id) &&
        try_kallsyms(found, kernel, string_copy("/proc/kallsyms")))
        return true;
    const char *home = getenv("HOME"); /* perf's own cache */
    return home && try_kallsyms(found, kernel,
                                string_format("%s/.debug/%s/%s/kallsyms", home, KERNEL_MODULE,
                                              kernel->build_id));
}

static void name_core(const struct kernel_naming *naming, const struct kallsyms *found)
{
    const struct module *kernel = kernel_of(naming);
    /* An address that the recording does not place means something only within one boot. */
    bool is_vouched = found->is_given && !kernel->map_start;
    struct ids locations = groups_get(naming->by_module, naming->kernel);
    for (const uint32_t *id = locations.items; id < locations.items + locations.count; id++) {
        const struct location *location = &naming->profile->locations.items[*id];
        uint64_t address = address_adjust(location->address, location->address.offset);
        if (location->address.space == ADDRESS_LOAD_RELATIVE)
            address += found->anchor;
        else if (!is_vouched && found->anchor != kernel->map_start)
            continue;
        const struct listed_symbol *symbol = symbol_at(&found->list, address);
        bool is_own =
            symbol && (!symbol->module.length || naming->profile->traits & TRAIT_RUNNING_KERNEL ||
                       (found->is_given && location->address.space == ADDRESS_UNMAPPED));
        if (is_own && !location->frame_count)
            symbol_list_name(naming->profile, *id, symbol);
    }
}

/* perf calls a module "[snd_pcm]" or ".../snd-pcm.ko.xz"; the list has the first form. */
static bool is_tag_of(struct text tag, const char *name)
{
    if (name[0] == '[' || tag.length < 2)
        return text_is(tag, name);
    size_t i = 0;
    while (i < tag.length - 2 && name[i] && tag.data[i + 1] == (name[i] == '-' ? '_' : name[i]))
        i++;
    return i == tag.length - 2 && starts_with(name + i, ".ko");
}

static bool is_loadable(const struct module *module)
{
    return module->path &&
           (strstr(module->name, ".ko") || (module->name[0] == '[' && module->map_start >> 63)) &&
           !starts_with(module->path, KERNEL_MODULE);
}

/* Modules move from boot to boot even where the kernel does not, so each must be where it was. */
static void name_loadable(const struct kernel_naming *naming, const struct symbol_list *list,
                          uint32_t module)
{
    struct profile *profile = naming->profile;
    const struct module *loaded = &profile->modules.items[module];
    const struct listed_symbol *symbols = list->symbols.items;
    size_t first = FIRST_WHERE(at, list->symbols.count, symbols[at].address >= loaded->map_start);
    if (first == list->symbols.count || !is_tag_of(symbols[first].module, loaded->name) ||
        (first && symbols[first - 1].size && is_tag_of(symbols[first - 1].module, loaded->name)))
        return;
    struct ids locations = groups_get(naming->by_module, module);
    for (const uint32_t *id = locations.items; id < locations.items + locations.count; id++) {
        const struct location *location = &profile->locations.items[*id];
        const struct listed_symbol *symbol =
            symbol_at(list, address_adjust(location->address, location->runtime_address));
        if (symbol && !location->frame_count && is_tag_of(symbol->module, loaded->name))
            symbol_list_name(profile, *id, symbol);
    }
}

/* With vmlinux at hand, the kernel is an ordinary module, with lines and inlined calls. */
static bool use_kernel_image(const struct kernel_naming *naming)
{
    const struct module *kernel = kernel_of(naming);
    struct ids locations = groups_get(naming->by_module, naming->kernel);
    array_each (given, &naming->bindings->given) {
        if (!binary_has_build_id(*given, kernel->build_id))
            continue;
        array_each (symbol, &(*given)->symbols) {
            if (strcmp(symbol->name, anchor_of(kernel)) != 0)
                continue;
            for (size_t i = 0; i < locations.count; i++) {
                struct address *address =
                    &naming->profile->locations.items[locations.items[i]].address;
                if (address->space == ADDRESS_LOAD_RELATIVE)
                    *address = (struct address){address->offset + symbol->address, address->module,
                                                ADDRESS_LINK_TIME, address->role};
            }
            return true;
        }
    }
    return false;
}

void name_kernel_code(const struct kernel_naming *naming)
{
    const struct profile *profile = naming->profile;
    bool needs_core = has_unnamed(profile, groups_get(naming->by_module, naming->kernel)) &&
                      !use_kernel_image(naming);
    AUTO_FREE id_array loadable = {0};
    for (uint32_t id = 0; id < profile->modules.count; id++)
        if (is_loadable(&profile->modules.items[id]) &&
            has_unnamed(profile, groups_get(naming->by_module, id)))
            array_push(&loadable, id);
    AUTO(kallsyms_deinit) struct kallsyms found = {{naming->warnings}};
    if ((!needs_core && !loadable.count) || !find_kallsyms(naming, &found))
        return;
    if (needs_core)
        name_core(naming, &found);
    uint64_t recorded_anchor = kernel_of(naming)->map_start;
    array_each (module, &loadable)
        if (found.anchor == recorded_anchor || (found.is_given && !recorded_anchor))
            name_loadable(naming, &found.list, *module);
}
