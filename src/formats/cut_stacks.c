#include "formats/cut_stacks.h"

/* Nobody sets a lower limit by accident, and shallow stacks can be the deepest by chance. */
enum { LOWEST_LIMIT = 8 };

void depths_set(id_array *depths, uint32_t row, size_t depth)
{
    while (depths->count <= row)
        array_push(depths, 0);
    depths->items[row] = (uint32_t)MIN(depth, UINT32_MAX);
}

/* Many threads may share a deep stack, so each is copied only once. */
static void add_marks(struct profile *profile, const bool *is_cut)
{
    uint32_t mark = profile_add_mark(profile, TRUNCATED_MARK);
    AUTO(samples_deinit) struct samples old = profile->samples;
    AUTO_FREE uint32_t *new_stacks = ids_create(2 * sequences_count(&old.stacks));
    AUTO_FREE uint32_t *rows = ids_create(old.rows.count);
    AUTO_FREE id_array stack = {0};
    struct samples *samples = &profile->samples;
    *samples = (struct samples){.metric_count = old.metric_count};
    for (size_t row = 0; row < old.rows.count; row++) {
        struct sample sample = old.rows.items[row];
        uint32_t *id = &new_stacks[2 * (size_t)sample.stack + is_cut[row]];
        if (*id == NO_ID) {
            struct ids recorded = samples_stack(&old, row);
            array_resize(&stack, recorded.count + 1);
            memcpy(stack.items, recorded.items, recorded.count * sizeof *stack.items);
            array_last(&stack) = mark;
            *id = sequences_intern(&samples->stacks,
                                   (struct ids){stack.items, recorded.count + is_cut[row]});
        }
        rows[row] = samples_add_row(samples, (struct sample){*id, sample.labels},
                                    samples_values(&old, row));
    }
    timeline_move_rows(&profile->timeline, rows);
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
    AUTO_FREE bool *has_caller = deepest == usual_limit ? NULL : find_callees(profile);
    AUTO_FREE bool *is_cut = allocate_zeroed(profile->samples.rows.count, sizeof *is_cut);
    bool has_any = false;
    for (size_t row = 0; row < depths->count; row++) {
        if (depths->items[row] != deepest)
            continue;
        struct ids stack = samples_stack(&profile->samples, row);
        has_any |= is_cut[row] = !has_caller || has_caller[stack.items[stack.count - 1]];
    }
    if (has_any)
        add_marks(profile, is_cut);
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
