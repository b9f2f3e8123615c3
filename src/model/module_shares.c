#include "model/module_shares.h"

#include <math.h>

/* Two slots per module: the odd one is for its locations without a name. NO_ID for neither. */
static uint32_t slot_of(const struct profile *profile, uint32_t location)
{
    struct address address = profile->locations.items[location].address;
    bool is_unnamed =
        profile->functions.items[location_host(profile, location)->function].is_unknown;
    if (address.module != NO_ID)
        return 2 * address.module + is_unnamed;
    return address.space == ADDRESS_UNMAPPED && is_unnamed
               ? 2 * (uint32_t)profile->modules.count + 1
               : NO_ID;
}

/* `stamp` is the last row, plus one, that was counted toward the total. */
static void add_to_share(struct share *share, size_t *stamp, size_t row, double value, bool is_leaf)
{
    share->self += is_leaf ? value : 0;
    share->total += *stamp == row + 1 ? 0 : value;
    *stamp = row + 1;
}

struct module_share *module_shares(const struct profile *profile, uint32_t metric, bool with_totals)
{
    const struct samples *samples = &profile->samples;
    size_t count = profile->modules.count + 1;
    struct module_share *shares = allocate_zeroed(count, sizeof *shares);
    AUTO_FREE size_t *stamps = allocate_zeroed(2 * count, sizeof *stamps);
    AUTO_FREE uint32_t *slots = allocate(profile->locations.count, sizeof *slots);
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        slots[id] = slot_of(profile, id);
        if (slots[id] != NO_ID)
            shares[slots[id] / 2].is_used = true;
    }
    double whole = 0;
    for (size_t row = 0; row < samples->rows.count; row++)
        whole += fabs(samples_values(samples, row)[metric]);
    for (size_t row = 0; whole > 0 && row < samples->rows.count; row++) {
        double value = fabs(samples_values(samples, row)[metric]) / whole;
        struct ids stack = samples_stack(samples, row);
        uint32_t previous = NO_ID;
        for (size_t i = 0; i < (with_totals ? stack.count : 1); i++) {
            uint32_t slot = slots[stack.items[i]];
            if (slot == previous || slot == NO_ID)
                continue;
            previous = slot;
            add_to_share(&shares[slot / 2].all, &stamps[slot & ~1U], row, value, i == 0);
            if (slot & 1)
                add_to_share(&shares[slot / 2].unnamed, &stamps[slot], row, value, i == 0);
        }
    }
    return shares;
}
