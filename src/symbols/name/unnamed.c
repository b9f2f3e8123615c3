#include "symbols/name/unnamed.h"

#include <inttypes.h>

#include "base/containers/sort.h"
#include "model/builder.h"

static uint32_t add_made_up(struct profile *profile, const char *module, char *name)
{
    struct function function = {
        .name = profile_string(profile, name), .module = module, .is_unknown = true};
    free(name);
    return profile_add_function(profile, function);
}

uint32_t add_unknown_function(struct profile *profile, const char *module, uint64_t offset)
{
    return add_made_up(profile, module, string_format("%s+0x%" PRIx64, module, offset));
}

static void name_region(struct profile *profile, const struct keyed_id *first,
                        const struct keyed_id *end)
{
    enum { PAGE = 4096 };
    char *name = string_format("[unmapped 0x%" PRIx64 "-0x%" PRIx64 "]", first->key / PAGE * PAGE,
                               end[-1].key | (PAGE - 1));
    struct frame frame = {add_made_up(profile, profile_string(profile, "[unmapped]"), name)};
    for (const struct keyed_id *entry = first; entry != end; entry++)
        profile_name_location(profile, entry->id, &frame, 1);
}

/* A region ends at a wide gap, or at a known mapping, which is listed with the id NO_ID. */
static void name_regions(struct profile *profile, struct keyed_id *places, size_t count)
{
    enum { WIDEST_GAP = 1 << 20 };
    sort_keyed_ids(places, count);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        if (places[first].id == NO_ID)
            continue;
        while (end < count && places[end].id != NO_ID &&
               places[end].key - places[end - 1].key <= WIDEST_GAP)
            end++;
        name_region(profile, places + first, places + end);
    }
}

void name_the_rest(struct profile *profile)
{
    AUTO_FREE ARRAY(struct keyed_id) unmapped = {0};
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        struct address address = profile->locations.items[id].address;
        uint64_t offset = address_adjust(address, address.offset);
        if (profile->locations.items[id].frame_count)
            continue;
        /* With no map at all, regions would make one row of everything. */
        if (address.module == NO_ID && profile->modules.count) {
            array_push(&unmapped, (struct keyed_id){offset, id});
            continue;
        }
        const char *module = address.module == NO_ID ? profile_string(profile, "[unmapped]")
                                                     : profile->modules.items[address.module].name;
        struct frame frame = {add_unknown_function(profile, module, offset)};
        profile_name_location(profile, id, &frame, 1);
    }
    array_each (module, &profile->modules)
        if (module->map_end)
            array_push(&unmapped, (struct keyed_id){module->map_start, NO_ID});
    name_regions(profile, unmapped.items, unmapped.count);
}
