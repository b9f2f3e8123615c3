#include "analysis/view/snapshot.h"

#include <math.h>

#include "model/canonical.h"
#include "model/translation.h"

/* Gathers the frames that a slice left of a stack into locations again. */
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

static struct profile *copy_stacks(const struct slice *slice)
{
    AUTO(profile_release) struct profile *copy = profile_create();
    profile_copy_heading(copy, slice->profile);
    copy->evidence = EVIDENCE_STACKS;
    copy->estimated_stacks = slice->basis == BASIS_ESTIMATED;
    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, copy, slice->profile);
    AUTO_FREE id_array frames = {0};
    AUTO_FREE uint32_t *rows = ids_create(slice->samples->rows.count);
    AUTO_FREE id_array stack = {0};
    for (size_t row = 0; row < slice->samples->rows.count; row++) {
        if (!slice_stack(slice, row, &frames))
            continue;
        regroup(&ids, &frames, &stack);
        rows[row] = profile_add_sample(
            copy, IDS_OF(&stack), translate_labels(&ids, slice->samples->rows.items[row].labels),
            samples_values(slice->samples, row));
    }
    translate_events(&ids, rows, 1);
    return profile_canonical(copy);
}

/* An estimate breaks ties by the order of the arcs, so it is made from the canonical ones. */
static struct error *estimate(const struct slice *slice, struct profile **snapshot)
{
    AUTO(profile_release) struct profile *arcs = profile_canonical(slice->profile);
    AUTO(view_deinit) struct view view = {0};
    TRY(view_init(&view, arcs, &slice->view->options));
    AUTO(slice_deinit) struct slice estimated;
    slice_init(&estimated, &view,
               (struct slice_options){slice->metric, .needs_stacks = true,
                                      .warnings = slice->options.warnings});
    *snapshot = copy_stacks(&estimated);
    return NULL;
}

struct error *snapshot_create(const struct slice *slice, enum snapshot_kind kind,
                              struct profile **snapshot)
{
    bool has_arcs = slice->profile->evidence != EVIDENCE_STACKS;
    if (has_arcs && (kind == SNAPSHOT_STACKS || slice->view->filtered))
        TRY(estimate(slice, snapshot));
    else if (!has_arcs && (slice->view->filtered || slice->view->options.no_inlines))
        *snapshot = copy_stacks(slice);
    else
        *snapshot = profile_canonical(slice->profile);
    (*snapshot)->default_metric = slice->metric;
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
