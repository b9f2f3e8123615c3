#include "analysis/graph/folded_stacks.h"

#include <math.h>

#include "base/containers/sort.h"
#include "model/translation.h"

/* Each sample's shares of all the metrics, added, so that no metric is folded away for another. */
static double *weigh_samples(const struct slice *slice)
{
    const struct samples *samples = slice->samples;
    double *weights = allocate_zeroed(samples->rows.count, sizeof *weights);
    for (size_t metric = 0; metric < samples->metric_count; metric++) {
        double size = 0;
        for (size_t row = 0; row < samples->rows.count; row++)
            size += fabs(samples_values(samples, row)[metric]);
        for (size_t row = 0; size > 0 && row < samples->rows.count; row++)
            weights[row] += fabs(samples_values(samples, row)[metric]) / size;
    }
    /* What was freed or has gone by the end has no value, and yet it had one for a time. */
    const struct timeline *timeline = &slice->profile->timeline;
    for (size_t i = 0; samples == &slice->profile->samples && i < timeline->events.count; i++)
        weights[timeline->events.items[i].row] += 1 / (double)timeline->events.count;
    return weights;
}

struct row_table {
    struct folded_stacks *stacks;
    struct index index;
    struct folded_row wanted;
};

static bool is_wanted_row(const void *opaque, uint32_t id)
{
    const struct row_table *table = opaque;
    const struct folded_row *row = &table->stacks->rows.items[id];
    return row->branch == table->wanted.branch && row->leaf == table->wanted.leaf &&
           row->labels == table->wanted.labels && row->is_folded == table->wanted.is_folded &&
           row->is_unlabelled == table->wanted.is_unlabelled &&
           row->is_negative == table->wanted.is_negative;
}

static uint32_t add_row(struct row_table *table, struct folded_row row, const double *values,
                        size_t metric_count)
{
    struct folded_stacks *stacks = table->stacks;
    table->wanted = row;
    uint64_t hash = hash_add(hash_word(map_pair(row.branch, row.leaf)), row.labels);
    uint32_t id = index_intern(&table->index, hash, is_wanted_row, table, stacks->rows.count);
    if (id == stacks->rows.count) {
        array_push(&stacks->rows, row);
        for (size_t metric = 0; metric < metric_count; metric++)
            array_push(&stacks->values, 0);
    }
    for (size_t metric = 0; metric < metric_count; metric++)
        stacks->values.items[id * metric_count + metric] += values[metric];
    return id;
}

void folded_stacks_init(struct folded_stacks *stacks, const struct slice *slice,
                        struct folding_limits limits)
{
    const struct samples *samples = slice->samples;
    *stacks = (struct folded_stacks){.row_of_sample = ids_create(samples->rows.count)};
    AUTO_FREE double *weights = weigh_samples(slice);
    call_tree_init(
        &stacks->tree, slice,
        &(struct call_tree_options){.max_branches = limits.branches, .weights = weights});

    AUTO_FREE struct keyed_id *order = heaviest_first(weights, samples->rows.count);
    struct row_table table = {stacks};
    size_t leaves = 0;
    for (size_t rank = 0; rank < samples->rows.count; rank++) {
        uint32_t row = order[rank].id;
        struct sample_end end = stacks->tree.ends[row];
        if (end.branch == NO_ID)
            continue;
        bool is_beyond = end.last != NO_ID;
        bool keeps_leaf = is_beyond && leaves++ < limits.leaves;
        struct folded_row folded = {end.branch, keeps_leaf ? end.last : NO_ID,
                                    samples->rows.items[row].labels,
                                    is_beyond && (end.skips || !keeps_leaf)};
        const double *values = samples_values(samples, row);
        for (size_t metric = 0; metric < samples->metric_count; metric++)
            folded.is_negative |= values[metric] < 0;
        stacks->folded_count += folded.is_folded;
        if (folded.labels != NO_LABELS && stacks->rows.count >= limits.labelled_rows) {
            folded.labels = NO_LABELS;
            folded.is_unlabelled = true;
            stacks->unlabelled_count++;
        }
        stacks->row_of_sample[row] = add_row(&table, folded, values, samples->metric_count);
    }
    index_deinit(&table.index);
}

void folded_stacks_deinit(struct folded_stacks *stacks)
{
    call_tree_deinit(&stacks->tree);
    free(stacks->row_of_sample);
    free(stacks->rows.items);
    free(stacks->values.items);
    *stacks = (struct folded_stacks){0};
}

static uint32_t named_location(struct profile *profile, const char *name)
{
    struct function function = {.name = profile_string(profile, name)};
    return profile_add_frame_location(
        profile, (struct frame){.function = profile_add_function(profile, function)});
}

static uint32_t location_of_node(struct translation *ids, const struct slice *slice, uint32_t id,
                                 uint32_t *known)
{
    const struct node *node = &slice->nodes->items[id];
    if (known[id] == NO_ID && (slice->nodes->granularity != BY_FUNCTION || node->function == NO_ID))
        known[id] = named_location(ids->into, node->name);
    if (known[id] == NO_ID)
        known[id] = profile_add_frame_location(
            ids->into, (struct frame){.function = translate_function(ids, node->function)});
    return known[id];
}

struct profile *folded_stacks_profile(const struct folded_stacks *stacks, const struct slice *slice)
{
    struct profile *profile = profile_create();
    profile_copy_heading(profile, slice->profile);
    profile->evidence = EVIDENCE_STACKS;
    profile->estimated_stacks = slice->basis == BASIS_ESTIMATED;
    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, profile, slice->profile);
    AUTO_FREE uint32_t *known = ids_create(slice->nodes->count);
    AUTO_FREE id_array stack = {0};
    for (size_t i = 0; i < stacks->rows.count; i++) {
        const struct folded_row *row = &stacks->rows.items[i];
        const struct tree_branch *branches = stacks->tree.branches.items;
        stack.count = 0;
        if (row->leaf != NO_ID)
            array_push(&stack, location_of_node(&ids, slice, row->leaf, known));
        if (row->is_folded)
            array_push(&stack, named_location(profile, FOLDED_NAME));
        for (uint32_t at = row->branch; at; at = branches[at].parent)
            array_push(&stack, location_of_node(&ids, slice, branches[at].node, known));
        profile_add_sample(profile, IDS_OF(&stack), translate_labels(&ids, row->labels),
                           stacks->values.items + i * profile->metrics.count);
    }
    return profile;
}
