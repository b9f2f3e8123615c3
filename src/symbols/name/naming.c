#include "symbols/name/naming.h"

#include <elf.h>

#include "base/containers/groups.h"
#include "base/containers/sort.h"
#include "model/builder.h"
#include "symbols/code/call_sites.h"
#include "symbols/name/demangle.h"
#include "symbols/name/namer.h"
#include "symbols/name/recorded_names.h"
#include "symbols/name/unnamed.h"

/* The locations of one module that its file can name, by ascending address. */
struct module_batch {
    uint32_t module;
    id_array locations;
    u64_array addresses;
};

static bool find_link_address(const struct binary *binary, struct address address, uint64_t *found)
{
    if (!binary_link_address(binary, address.space, address_adjust(address, address.offset), found))
        return false;
    if (address.role != ROLE_RETURN)
        return true;
    if (binary->machine == EM_ARM) /* Thumb's return addresses have their lowest bit set */
        *found -= address.offset & 1;
    *found += is_signal_return(binary, *found + 1);
    return true;
}

/* A library built with -pg adds its functions to the program's arcs, by meaningless addresses. */
static void name_outside_callee(struct profile *profile, uint32_t location)
{
    struct address address = profile->locations.items[location].address;
    AUTO_FREE char *place =
        string_format("[outside %s]", profile->modules.items[address.module].name);
    struct frame frame = {
        add_unknown_function(profile, profile_string(profile, place), address.offset)};
    profile_name_location(profile, location, &frame, 1);
}

static void fill_batch(struct module_batch *batch, struct profile *profile,
                       const struct binary *binary, struct ids locations)
{
    AUTO_FREE ARRAY(struct keyed_id) wanted = {0};
    for (size_t i = 0; i < locations.count; i++) {
        struct location *location = &profile->locations.items[locations.items[i]];
        uint64_t address;
        if (location->frame_count)
            continue;
        if (!find_link_address(binary, location->address, &address)) {
            if (location->address.role == ROLE_CALLEE)
                name_outside_callee(profile, locations.items[i]);
            continue;
        }
        location->link_address = address;
        array_push(&wanted, (struct keyed_id){address, locations.items[i]});
    }
    sort_keyed_ids(wanted.items, wanted.count);
    array_each (entry, &wanted) {
        array_push(&batch->addresses, entry->key);
        array_push(&batch->locations, entry->id);
    }
}

static void name_batch(struct namer *namer, const struct module_batch *batch,
                       const struct source_frames *sources)
{
    static const struct source_frame nothing = {0};
    size_t count = batch->locations.count;
    AUTO_FREE struct frame *hosts = allocate(count, sizeof *hosts);
    for (size_t i = 0; i < count; i++) {
        struct source_range range = sources->of_address[i];
        const struct source_frame *source =
            range.count ? &sources->frames.items[range.first + range.count - 1] : &nothing;
        hosts[i] =
            (struct frame){namer_host(namer, batch->addresses.items[i], source), source->line};
        hosts[i].file = namer_path(namer, source->file);
        hosts[i].start_line = source->declaration_line;
    }
    AUTO_FREE ARRAY(struct frame) frames = {0};
    for (size_t i = 0; i < count; i++) {
        struct source_range range = sources->of_address[i];
        frames.count = 0;
        for (size_t level = 0; level + 1 < range.count; level++) {
            const struct source_frame *source = &sources->frames.items[range.first + level];
            if (!source->name) /* its name is in a dwz file that was not found */
                continue;
            struct frame frame = {namer_inlined(namer, source), source->line};
            frame.file = namer_path(namer, source->file);
            frame.start_line = source->declaration_line;
            array_push(&frames, frame);
        }
        array_push(&frames, hosts[i]);
        profile_name_location(namer->profile, batch->locations.items[i], frames.items,
                              frames.count);
    }
}

static void name_modules(struct profile *profile, const struct bindings *bindings,
                         const struct symbol_options *options)
{
    AUTO(groups_deinit) struct groups by_module;
    groups_init_by(&by_module, profile->modules.count, &profile->locations, address.module);
    AUTO_FREE ARRAY(struct module_batch) batches = {0};
    AUTO_FREE ARRAY(struct dwarf_query) queries = {0};
    for (uint32_t module = 0; module < bindings->of_module.count; module++) {
        const struct binary *binary = bindings->of_module.items[module].binary;
        struct module_batch batch = {module};
        if (binary)
            fill_batch(&batch, profile, binary, groups_get(&by_module, module));
        if (!batch.locations.count)
            continue;
        array_push(&batches, batch);
        array_push(&queries,
                   (struct dwarf_query){binary, batch.addresses.items, batch.addresses.count});
    }
    for (size_t i = 0; i < batches.count; i++) {
        enum { MODULES_AT_ONCE = 16 }; /* bounds the inflated DWARF in memory */
        if (i % MODULES_AT_ONCE == 0)
            dwarf_resolve_all(queries.items + i, MIN(queries.count - i, MODULES_AT_ONCE),
                              options->jobs);
        struct module_batch *batch = &batches.items[i];
        AUTO(source_frames_deinit) struct source_frames sources = queries.items[i].result;
        if (!sources.of_address)
            sources.of_address =
                allocate_zeroed(batch->locations.count, sizeof *sources.of_address);
        AUTO(namer_deinit) struct namer namer;
        namer_init(&namer, profile, batch->module, &bindings->of_module.items[batch->module]);
        name_batch(&namer, batch, &sources);
        bindings->of_module.items[batch->module].binary->dwarf_fault = sources.fault;
        free(batch->locations.items);
        free(batch->addresses.items);
    }
}

static void note_mangled_names(const struct profile *profile, struct warnings *warnings)
{
    size_t count = 0;
    array_each (function, &profile->functions)
        count += is_too_long_to_demangle(function->name);
    if (count)
        warnings_note(warnings,
                      "%zu of the functions' names stay mangled, being too deeply nested, or over "
                      "the limit of %d KiB, or of %d KiB once demangled",
                      count, MAX_MANGLED_LENGTH >> 10, MAX_DEMANGLED_LENGTH >> 10);
}

void name_locations(struct profile *profile, const struct bindings *bindings,
                    const struct symbol_options *options, struct warnings *warnings)
{
    tidy_recorded_names(profile);
    name_modules(profile, bindings, options);
    name_the_rest(profile);
    note_mangled_names(profile, warnings);
}
