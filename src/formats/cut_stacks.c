#include "formats/cut_stacks.h"

/* Nobody sets a lower limit by accident, and shallow stacks can be the deepest by chance. */
enum { LOWEST_LIMIT = 8 };

void depths_set(id_array *depths, uint32_t row, size_t depth)
{
    while (depths->count <= row)
        array_push(depths, 0);
    depths->items[row] = (uint32_t)MIN(depth, UINT32_MAX);
}

/* By location. The caller frees it. */
static bool *find_callees(const struct profile *profile)
{
    const struct sequences *stacks = &profile->samples.stacks;
    bool *has_caller = allocate_zeroed(profile->locations.count, sizeof *has_caller);
    for (uint32_t id = 0; id < sequences_count(stacks); id++) {
        struct ids stack = sequences_get(stacks, id);
        for (size_t i = 0; i + 1 < stack.count; i++)
            has_caller[stack.items[i]] = true;
    }
    return has_caller;
}

void mark_cut_stacks(struct profile *profile, const id_array *depths, uint32_t usual_limit)
{
    uint32_t deepest = 0;
    array_each (depth, depths)
        deepest = MAX(deepest, *depth);
    if (deepest < LOWEST_LIMIT)
        return;
    struct sequences *stacks = &profile->samples.stacks;
    AUTO_FREE bool *has_caller = deepest == usual_limit ? NULL : find_callees(profile);
    AUTO_FREE bool *is_cut = allocate_zeroed(sequences_count(stacks), sizeof *is_cut);
    bool has_any = false;
    for (size_t row = 0; row < depths->count; row++) {
        if (depths->items[row] != deepest)
            continue;
        struct ids stack = samples_stack(&profile->samples, row);
        has_any |= is_cut[profile->samples.rows.items[row].stack] =
            !has_caller || has_caller[stack.items[stack.count - 1]];
    }
    if (has_any)
        sequences_lengthen(stacks, is_cut, profile_add_mark(profile, TRUNCATED_MARK));
}

void mark_deep_stacks(struct profile *profile)
{
    enum { LOWEST_OF_GPERFTOOLS = 30 };
    AUTO_FREE id_array depths = {0};
    for (uint32_t row = 0; row < profile->samples.rows.count; row++)
        if (samples_stack(&profile->samples, row).count >= LOWEST_OF_GPERFTOOLS)
            depths_set(&depths, row, samples_stack(&profile->samples, row).count);
    mark_cut_stacks(profile, &depths, 0);
}
