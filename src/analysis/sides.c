#include "analysis/sides.h"

#include "model/translation.h"

static uint32_t with_label(struct profile *profile, uint32_t set, uint32_t label)
{
    struct ids old = sequences_get(&profile->label_sets, set);
    AUTO_FREE id_array labels = {0};
    array_push(&labels, label);
    for (size_t i = 0; i < old.count; i++)
        if (old.items[i] != label)
            array_push(&labels, old.items[i]);
    return profile_add_label_set(profile, labels.items, labels.count);
}

/* `label` is added to every sample, unless it is NO_ID. */
static struct error *add_side(struct profile *both, struct side side, uint32_t label)
{
    AUTO(view_deinit) struct view view = {0};
    const char *metric = both->metrics.items[both->default_metric].name;
    TRY(view_init(&view, side.profile,
                  &(struct view_options){.metric = metric, .needs_stacks = true}));
    both->estimated_stacks |= view.basis == BASIS_ESTIMATED;
    uint32_t columns[MAX_METRICS];
    size_t column_count = both->metrics.count;
    for (size_t i = 0; i < column_count; i++)
        columns[i] = profile_find_metric(side.profile, both->metrics.items[i].name);

    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, both, side.profile);
    AUTO_FREE id_array stack = {0};
    for (size_t row = 0; row < view.samples->rows.count; row++) {
        struct ids locations = samples_stack(view.samples, row);
        array_resize(&stack, locations.count);
        for (size_t i = 0; i < locations.count; i++)
            stack.items[i] = translate_location(&ids, locations.items[i]);
        double values[MAX_METRICS];
        for (size_t i = 0; i < column_count; i++)
            values[i] = samples_values(view.samples, row)[columns[i]] * side.factor;
        uint32_t labels = translate_labels(&ids, view.samples->rows.items[row].labels);
        profile_add_sample(both, IDS_OF(&stack),
                           label == NO_ID ? labels : with_label(both, labels, label), values);
    }
    return NULL;
}

struct error *profile_of_sides(struct side before, struct side after, const char *metric,
                               struct profile **both)
{
    struct profile *profile = *both = profile_create();
    profile_copy_heading(profile, after.profile);
    profile->evidence = EVIDENCE_STACKS;
    metric = metric ? metric : after.profile->metrics.items[after.profile->default_metric].name;
    AUTO_FREE id_array shared = {0};
    for (uint32_t id = 0; id < profile->metrics.count; id++)
        if (profile_find_metric(before.profile, profile->metrics.items[id].name) != NO_ID)
            array_push(&shared, id);
    if (shared.count)
        profile_select_metrics(profile, IDS_OF(&shared));
    profile->default_metric = profile_find_metric(profile, metric);
    if (!shared.count || profile->default_metric == NO_ID)
        return error_usage("the two sides do not both have the metric '%s'", metric);

    TRY(add_side(profile, after, NO_ID));
    struct label base = {profile_string(profile, BASE_LABEL), profile_string(profile, "true")};
    before.factor = -before.factor;
    return add_side(profile, before, profile_add_label(profile, base));
}
