#include "symbols/naming.h"

#include <inttypes.h>

#include "base/groups.h"
#include "base/sort.h"
#include "model/builder.h"
#include "symbols/demangle.h"
#include "symbols/dwarf.h"

/* The naming of one module. */
struct namer {
    struct profile *profile;
    const struct binding *binding;
    const char *module_name;
    uint32_t *function_of_extent;
    struct map demangled; /* linkage name to the demangled name's string id */
    ARRAY(struct frame) frames;
};

static const char *demangled(struct namer *namer, const char *linkage_name)
{
    struct string_pool *strings = &namer->profile->strings;
    uint32_t *id = map_slot(&namer->demangled, (uintptr_t)linkage_name);
    if (*id == NO_ID) {
        AUTO(buffer_deinit) struct buffer name = {0};
        demangle(linkage_name, &name);
        *id = string_pool_id(strings, (struct text){name.data, name.size});
    }
    return strings->strings.items[*id].data;
}

static uint32_t add_function(struct namer *namer, const struct source_frame *source)
{
    struct profile *profile = namer->profile;
    struct function function = {.linkage_name = profile_string(profile, source->name),
                                .module = namer->module_name,
                                .file = profile_string(profile, source->declaration_file),
                                .start_line = source->declaration_line,
                                .is_local = source->is_local};
    function.name = function.linkage_name ? demangled(namer, function.linkage_name) : NULL;
    return profile_add_function(profile, function);
}

static uint32_t add_unknown_function(struct profile *profile, const char *module, uint64_t offset)
{
    AUTO_FREE char *name = string_format("%s+0x%" PRIx64, module, offset);
    struct function function = {
        .name = profile_string(profile, name), .module = module, .is_unknown = true};
    return profile_add_function(profile, function);
}

static void name_unknown(struct profile *profile, uint32_t location)
{
    struct address address = profile->locations.items[location].address;
    const char *module = address.module == NO_ID ? profile_string(profile, "[unmapped]")
                                                 : profile->modules.items[address.module].name;
    struct frame frame = {
        .function = add_unknown_function(profile, module, address_adjust(address, address.offset))};
    profile_name_location(profile, location, &frame, 1);
}

/* The symbol table names the function that holds the code; DWARF adds where it was written. */
static uint32_t host_function(struct namer *namer, uint64_t address, struct source_frame source)
{
    const struct function_table *table = &namer->binding->functions;
    const struct extent *extent = function_table_find(table, address);
    if (!extent || !extent->symbol)
        return source.name ? add_function(namer, &source)
                           : add_unknown_function(namer->profile, namer->module_name,
                                                  extent ? extent->start : address);
    uint32_t *function = &namer->function_of_extent[extent - table->extents.items];
    if (*function == NO_ID) {
        if (!source.name) {
            source.is_local = extent->symbol->file != NULL;
            source.declaration_file = source.file ? source.file : extent->symbol->file;
        }
        source.name = extent->symbol->name;
        *function = add_function(namer, &source);
    }
    return *function;
}

static void name_location(struct namer *namer, uint32_t location,
                          const struct source_frame *sources, size_t count)
{
    uint64_t address = namer->profile->locations.items[location].link_address;
    namer->frames.count = 0;
    for (size_t level = 0; level < MAX(count, 1); level++) {
        struct source_frame source = count ? sources[level] : (struct source_frame){0};
        struct frame frame = {.line = source.line,
                              .file = profile_string(namer->profile, source.file)};
        frame.function = level + 1 < count ? add_function(namer, &source)
                                           : host_function(namer, address, source);
        array_push(&namer->frames, frame);
    }
    profile_name_location(namer->profile, location, namer->frames.items, namer->frames.count);
}

static void name_module(struct namer *namer, struct ids locations, bool use_dwarf)
{
    const struct binary *binary = namer->binding->binary;
    AUTO_FREE ARRAY(struct keyed_id) wanted = {0};
    for (size_t i = 0; i < locations.count; i++) {
        struct location *location = &namer->profile->locations.items[locations.items[i]];
        uint64_t offset = address_adjust(location->address, location->address.offset);
        uint64_t address;
        if (location->frame_count ||
            !binary_link_address(binary, location->address.space, offset, &address))
            continue;
        location->link_address = address;
        array_push(&wanted, (struct keyed_id){address, locations.items[i]});
    }
    sort_keyed_ids(wanted.items, wanted.count);
    AUTO_FREE u64_array addresses = {0};
    array_each (entry, &wanted)
        array_push(&addresses, entry->key);

    AUTO(source_frames_deinit) struct source_frames sources = {0};
    if (use_dwarf)
        dwarf_resolve(binary, addresses.items, addresses.count, &sources);
    for (size_t i = 0; i < wanted.count; i++) {
        struct source_range range = use_dwarf ? sources.of_address[i] : (struct source_range){0};
        name_location(namer, wanted.items[i].id,
                      range.count ? sources.frames.items + range.first : NULL, range.count);
    }
}

void name_locations(struct profile *profile, const struct bindings *bindings,
                    const struct symbol_options *options)
{
    AUTO(groups_deinit) struct groups by_module;
    groups_init_by(&by_module, profile->modules.count, &profile->locations, address.module);
    for (uint32_t module = 0; module < bindings->of_module.count; module++) {
        const struct binding *binding = &bindings->of_module.items[module];
        if (!binding->binary)
            continue;
        struct namer namer = {.profile = profile,
                              .binding = binding,
                              .module_name = profile->modules.items[module].name,
                              .function_of_extent = ids_create(binding->functions.extents.count)};
        name_module(&namer, groups_get(&by_module, module), !options->skip_dwarf);
        free(namer.function_of_extent);
        free(namer.frames.items);
        map_deinit(&namer.demangled);
    }
    for (uint32_t location = 0; location < profile->locations.count; location++)
        if (!profile->locations.items[location].frame_count)
            name_unknown(profile, location);
}
