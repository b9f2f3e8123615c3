#include "symbols/name/script_addresses.h"

#include "base/containers/groups.h"
#include "symbols/find/binder.h"
#include "symbols/name/demangle.h"
#include "symbols/name/naming.h"

/* A search reads every function, and is needed about once per process. */
enum { SMALLEST_PAGE = 4096, MAX_SEARCHES = 64 };

struct placer {
    struct profile *profile;
    const struct binding *binding; /* of the module in hand */
    u64_array biases;              /* what its processes added to link-time addresses */
    size_t searches;
    bool *is_hopeless; /* by function: a search for it has failed */
    bool *is_leaf;     /* by location */
};

/* perf leaves out a C++ function's parameters. */
static bool is_called(const struct extent *extent, const char *name)
{
    if (!extent || !extent->symbol)
        return false;
    AUTO(buffer_deinit) struct buffer plain = {0};
    demangle(extent->symbol->name, &plain);
    const char *whole = buffer_string(&plain);
    const char *found = strstr(whole, name);
    return strcmp(extent->symbol->name, name) == 0 ||
           (found && (found == whole || found[-1] == ' ') && strchr("(", found[strlen(name)]));
}

static bool lies_in(const struct placer *placer, uint64_t address, const char *name)
{
    return is_called(function_table_find(&placer->binding->functions, address), name);
}

/* Loading keeps the place within a page, which decides if only one such place has the name. */
static bool search(struct placer *placer, uint64_t recorded, const char *name, uint64_t *address)
{
    if (placer->searches == MAX_SEARCHES)
        return false;
    placer->searches++;
    size_t count = 0;
    array_each (extent, &placer->binding->functions.extents) {
        uint64_t into = (recorded - extent->start) % SMALLEST_PAGE;
        uint64_t size = extent->end - extent->start;
        if (into < size && is_called(extent, name)) {
            *address = extent->start + into;
            count += 1 + (size - into > SMALLEST_PAGE);
        }
    }
    if (count == 1)
        array_push(&placer->biases, recorded - *address);
    return count == 1;
}

static bool find_address(struct placer *placer, uint64_t recorded, uint32_t function,
                         uint64_t *address)
{
    const char *name = placer->profile->functions.items[function].linkage_name;
    if (binary_link_address(placer->binding->binary, ADDRESS_FILE_OFFSET, recorded, address) &&
        lies_in(placer, *address, name))
        return true;
    array_each (bias, &placer->biases) {
        *address = recorded - *bias;
        if (lies_in(placer, *address, name))
            return true;
    }
    if (!placer->binding->binary->relocatable || placer->is_hopeless[function])
        return false;
    placer->is_hopeless[function] = !search(placer, recorded, name, address);
    return !placer->is_hopeless[function];
}

/* A location that is placed loses its frames, to be named again. Returns how many were not. */
static size_t place_locations(struct placer *placer, struct ids locations)
{
    struct profile *profile = placer->profile;
    size_t left = 0;
    for (size_t i = 0; i < locations.count; i++) {
        uint32_t id = locations.items[i];
        struct location *location = &profile->locations.items[id];
        if (location->address.space != ADDRESS_NONE || !location->address.offset)
            continue;
        uint32_t function = location_host(profile, id)->function;
        bool is_return = !placer->is_leaf[id];
        uint64_t address;
        if (!find_address(placer, location->address.offset - is_return, function, &address)) {
            left++;
            continue;
        }
        location->address =
            (struct address){address + is_return, location->address.module, ADDRESS_LINK_TIME,
                             is_return ? ROLE_RETURN : ROLE_INSTRUCTION};
        location->frame_count = 0;
    }
    return left;
}

static void drop_unused_frames(struct profile *profile)
{
    AUTO_FREE struct frame *old = profile->frames.items;
    profile->frames = (__typeof__(profile->frames)){0};
    array_each (location, &profile->locations) {
        uint32_t first = location->first_frame;
        location->first_frame = (uint32_t)profile->frames.count;
        for (uint32_t i = 0; i < location->frame_count; i++)
            array_push(&profile->frames, old[first + i]);
    }
}

void place_script_addresses(struct profile *profile, struct bindings *bindings,
                            const struct symbol_options *options, struct warnings *warnings)
{
    if (!(profile->traits & TRAIT_UNPLACED_ADDRESSES) || !bindings->given.count)
        return;
    AUTO_FREE bool *is_hopeless = allocate_zeroed(profile->functions.count, sizeof *is_hopeless);
    AUTO_FREE bool *is_leaf = allocate_zeroed(profile->locations.count, sizeof *is_leaf);
    for (size_t row = 0; row < profile->samples.rows.count; row++)
        is_leaf[samples_stack(&profile->samples, row).items[0]] = true;

    AUTO(groups_deinit) struct groups by_module;
    groups_init_by(&by_module, profile->modules.count, &profile->locations, address.module);
    for (uint32_t module = 0; module < profile->modules.count; module++) {
        struct placer placer = {profile, bindings_require(bindings, profile, module, options),
                                .is_hopeless = is_hopeless, .is_leaf = is_leaf};
        if (!placer.binding->binary || !placer.binding->given)
            continue;
        array_push(&placer.biases, 0);
        /* What the first round learns of load addresses places functions longer than a page. */
        place_locations(&placer, groups_get(&by_module, module));
        size_t left = place_locations(&placer, groups_get(&by_module, module));
        free(placer.biases.items);
        if (left)
            warnings_note(warnings,
                          "%zu of the addresses from perf script do not fit %s, so they have no "
                          "line or instruction; is it the build that ran?",
                          left, placer.binding->binary->path);
    }
    drop_unused_frames(profile);
    name_locations(profile, bindings, options, warnings);
}
