#include "analysis/compare/sides.h"

#include "analysis/graph/graph.h"
#include "model/translation.h"

static bool has_key(const struct profile *profile, uint32_t label, const char *key)
{
    const char *own = profile->labels.items[label].key;
    return own && strcmp(own, key) == 0;
}

/* A set of labels without its run, and with the base's label or without. */
static uint32_t side_labels(struct profile *profile, uint32_t set, bool is_base)
{
    AUTO_FREE id_array labels = {0};
    if (is_base) {
        struct label base = {profile_string(profile, BASE_LABEL), profile_string(profile, "true")};
        array_push(&labels, profile_add_label(profile, base));
    }
    struct ids old = sequences_get(&profile->label_sets, set);
    for (const uint32_t *label = old.items; label < old.items + old.count; label++)
        if (!has_key(profile, *label, RUN_LABEL) && !has_key(profile, *label, BASE_LABEL))
            array_push(&labels, *label);
    return profile_add_label_set(profile, labels.items, labels.count);
}

/* Adds each sample of a slice times its factor; a negative one makes it the base's. */
static void add_samples(struct profile *both, const struct slice *slice, const double *factors)
{
    uint32_t columns[MAX_METRICS];
    size_t column_count = both->metrics.count;
    for (size_t i = 0; i < column_count; i++)
        columns[i] = profile_find_metric(slice->profile, both->metrics.items[i].name);
    both->estimated_stacks |= slice->basis == BASIS_ESTIMATED;

    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, both, slice->profile);
    AUTO_FREE id_array stack = {0};
    for (size_t row = 0; row < slice->samples->rows.count; row++) {
        if (factors[row] == 0)
            continue;
        translate_stack(&ids, samples_stack(slice->samples, row), &stack);
        double values[MAX_METRICS];
        for (size_t i = 0; i < column_count; i++)
            values[i] = samples_values(slice->samples, row)[columns[i]] * factors[row];
        uint32_t labels = translate_labels(&ids, slice->samples->rows.items[row].labels);
        profile_add_sample(both, IDS_OF(&stack), side_labels(both, labels, factors[row] < 0),
                           values);
    }
}

static void add_all_samples(struct profile *into, const struct slice *slice, double factor)
{
    AUTO_FREE double *factors = allocate(slice->samples->rows.count, sizeof *factors);
    for (size_t row = 0; row < slice->samples->rows.count; row++)
        factors[row] = factor;
    add_samples(into, slice, factors);
}

static uint32_t node_location(struct translation *ids, const struct slice *slice, uint32_t node)
{
    uint32_t frame = slice->nodes->items[node].frame;
    return translate_frames(ids, slice->profile->frames.items[frame].location,
                            (struct ids){&frame, 1});
}

static void keep_graph(struct profile *into, const struct slice *slice)
{
    AUTO(graph_deinit) struct graph graph;
    graph_init(&graph, slice, GRAPH_NODES_AND_EDGES);
    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, into, slice->profile);
    double costs[MAX_METRICS] = {0};
    for (uint32_t node = 0; node < slice->nodes->count; node++) {
        const struct cost *cost = &graph.costs[node];
        costs[slice->metric] = cost->total;
        if (cost->present)
            profile_add_arc(into,
                            (struct arc){NO_ID, node_location(&ids, slice, node),
                                         .calls = calls_as_count(cost->calls)},
                            costs);
    }
    array_each (edge, &graph.edges) {
        if (edge->caller == NO_ID)
            continue;
        uint32_t from = node_location(&ids, slice, edge->caller);
        costs[slice->metric] = edge->cost;
        profile_add_arc(into,
                        (struct arc){from, node_location(&ids, slice, edge->callee),
                                     .calls = calls_as_count(edge->calls)},
                        costs);
    }
}

struct profile *profile_of_stacks(const struct slice *slice)
{
    struct profile *profile = profile_create();
    profile_copy_heading(profile, slice->profile);
    profile->evidence = EVIDENCE_STACKS;
    add_all_samples(profile, slice, 1);
    /* Stacks that were estimated only for a picture would blur the recorded costs. */
    AUTO(slice_deinit) struct slice plain;
    slice_init(&plain, slice->view, (struct slice_options){slice->metric});
    keep_graph(profile, &plain);
    return profile;
}

static struct error *add_side(struct profile *both, const struct profile *side, double sign)
{
    AUTO(view_deinit) struct view view = {0};
    TRY(view_init(&view, side, &(struct view_options){0}));
    uint32_t metric = profile_find_metric(side, both->metrics.items[both->default_metric].name);
    AUTO(slice_deinit) struct slice slice;
    slice_init(&slice, &view, (struct slice_options){metric, .needs_stacks = true});
    add_all_samples(both, &slice, sign);
    return NULL;
}

struct error *profile_of_sides(const struct profile *before, const struct profile *after,
                               const struct profile *difference, uint32_t metric,
                               struct profile **both)
{
    *both = profile_create();
    profile_copy_heading(*both, difference);
    (*both)->evidence = EVIDENCE_STACKS;
    (*both)->default_metric = metric;
    (*both)->has_base = false; /* nothing has been subtracted */
    TRY(add_side(*both, after, 1));
    return add_side(*both, before, -1);
}

struct profile *profile_of_runs(const struct run_table *table, const double *factor_of_run)
{
    const struct slice *slice = table->slice;
    struct profile *profile = profile_create();
    profile_copy_heading(profile, slice->profile);
    AUTO_FREE double *factors = allocate(slice->samples->rows.count, sizeof *factors);
    for (size_t row = 0; row < slice->samples->rows.count; row++)
        factors[row] = factor_of_run[run_of_sample(table, row)];
    add_samples(profile, slice, factors);
    return profile;
}

struct profile *profile_of_series(const struct run_table *table, size_t max_events)
{
    const struct slice *slice = table->slice;
    AUTO_FREE double *factors = allocate_zeroed(table->run_count, sizeof *factors);
    factors[0] = -1;
    factors[table->run_count - 1] = 1;
    struct profile *profile = profile_of_runs(table, factors);
    if (slice->samples->rows.count > max_events)
        return profile;

    const double nothing[MAX_METRICS] = {0};
    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, profile, slice->profile);
    AUTO_FREE id_array stack = {0};
    profile->timeline = (struct timeline){0};
    timeline_cover(&profile->timeline, 0);
    for (size_t row = 0; row < slice->samples->rows.count; row++) {
        double value = samples_values(slice->samples, row)[slice->metric];
        if (value == 0)
            continue;
        translate_stack(&ids, samples_stack(slice->samples, row), &stack);
        uint32_t labels = translate_labels(&ids, slice->samples->rows.items[row].labels);
        uint32_t own = profile_add_sample(profile, IDS_OF(&stack),
                                          side_labels(profile, labels, false), nothing);
        timeline_add(&profile->timeline,
                     (struct timed_cost){run_of_sample(table, row), own, slice->metric, value});
    }
    return profile;
}
