#include "analysis/view/snapshot.h"

#include <math.h>

#include "model/canonical.h"
#include "model/translation.h"

/* Gathers the frames that a view left of a stack into locations again. */
static void regroup(struct translation *ids, const id_array *frames, id_array *stack)
{
    const struct frame *table = ids->from->frames.items;
    const uint32_t *kept = frames->items;
    stack->count = 0;
    for (size_t start = 0, end; start < frames->count; start = end) {
        uint32_t location = table[kept[start]].location;
        for (end = start + 1; end < frames->count; end++)
            if (table[kept[end]].location != location || kept[end] <= kept[end - 1])
                break;
        bool is_whole = end - start == ids->from->locations.items[location].frame_count;
        array_push(stack, is_whole ? translate_location(ids, location)
                                   : translate_frames(ids, location,
                                                      (struct ids){kept + start, end - start}));
    }
}

static struct profile *copy_stacks(const struct view *view)
{
    AUTO(profile_release) struct profile *copy = profile_create();
    profile_copy_heading(copy, view->profile);
    copy->evidence = EVIDENCE_STACKS;
    copy->estimated_stacks = view->basis == BASIS_ESTIMATED;
    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, copy, view->profile);
    AUTO_FREE id_array frames = {0};
    AUTO_FREE id_array stack = {0};
    for (size_t row = 0; row < view->samples->rows.count; row++) {
        if (!view_stack(view, row, &frames))
            continue;
        regroup(&ids, &frames, &stack);
        profile_add_sample(copy, IDS_OF(&stack),
                           translate_labels(&ids, view->samples->rows.items[row].labels),
                           samples_values(view->samples, row));
    }
    return profile_canonical(copy);
}

/* An estimate breaks ties by the order of the arcs, so it is made from the canonical ones. */
static struct error *estimate(const struct view *view, struct profile **snapshot)
{
    AUTO(profile_release) struct profile *arcs = profile_canonical(view->profile);
    struct view_options options = view->options;
    options.needs_stacks = true;
    AUTO(view_deinit) struct view estimated = {0};
    TRY(view_init(&estimated, arcs, &options));
    *snapshot = copy_stacks(&estimated);
    return NULL;
}

struct error *snapshot_create(const struct view *view, enum snapshot_kind kind,
                              struct profile **snapshot)
{
    bool has_arcs = view->profile->evidence != EVIDENCE_STACKS;
    if (has_arcs && (kind == SNAPSHOT_STACKS || view->filtered))
        TRY(estimate(view, snapshot));
    else if (!has_arcs && (view->filtered || view->options.no_inlines))
        *snapshot = copy_stacks(view);
    else
        *snapshot = profile_canonical(view->profile);
    (*snapshot)->default_metric = view->metric;
    return NULL;
}

bool samples_round(struct samples *samples)
{
    double carried[MAX_METRICS] = {0};
    bool changed = false;
    for (size_t i = 0; i < samples->values.count; i++) {
        double *value = &samples->values.items[i];
        if (*value == floor(*value))
            continue;
        double *carry = &carried[i % samples->metric_count];
        double exact = *value + *carry;
        *value = floor(exact + 0.5);
        *carry = exact - *value;
        changed = true;
    }
    return changed;
}
