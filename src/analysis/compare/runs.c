#include "analysis/compare/runs.h"

#include <math.h>

#include "model/translation.h"

void mark_run(struct profile *profile, size_t run)
{
    struct label label = {.key = profile_string(profile, RUN_LABEL), .number = (int64_t)run};
    uint32_t mark = profile_add_label(profile, label);
    AUTO_FREE uint32_t *marked = ids_create(sequences_count(&profile->label_sets));
    AUTO_FREE id_array labels = {0};
    array_each (sample, &profile->samples.rows) {
        if (marked[sample->labels] == NO_ID) {
            struct ids set = sequences_get(&profile->label_sets, sample->labels);
            labels.count = 0;
            array_push(&labels, mark);
            for (size_t i = 0; i < set.count; i++)
                if (profile->labels.items[set.items[i]].key != label.key)
                    array_push(&labels, set.items[i]);
            marked[sample->labels] = profile_add_label_set(profile, labels.items, labels.count);
        }
        sample->labels = marked[sample->labels];
    }
}

struct profile *copy_run(const struct profile *all, uint32_t run)
{
    struct profile *copy = profile_create();
    profile_copy_heading(copy, all);
    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, copy, all);
    AUTO_FREE id_array stack = {0};
    for (size_t row = 0; row < all->samples.rows.count; row++) {
        if (profile_find_label(all, all->samples.rows.items[row].labels, RUN_LABEL)->number != run)
            continue;
        translate_stack(&ids, samples_stack(&all->samples, row), &stack);
        profile_add_sample(copy, IDS_OF(&stack), NO_LABELS, samples_values(&all->samples, row));
    }
    return copy;
}

static void find_runs(struct run_table *table)
{
    const struct profile *profile = table->slice->profile;
    size_t set_count = sequences_count(&profile->label_sets);
    table->run_of_labels = allocate_zeroed(set_count, sizeof *table->run_of_labels);
    for (uint32_t id = 0; id < set_count; id++) {
        const struct label *label = profile_find_label(profile, id, RUN_LABEL);
        if (label && (uint64_t)label->number < table->run_count)
            table->run_of_labels[id] = (uint32_t)label->number;
    }
}

static bool has_period_of_metric(const struct slice *slice)
{
    return slice->profile->period > 0 && slice->profile->period_unit == slice_metric(slice)->unit;
}

static void find_sample_counts(struct run_table *table)
{
    const struct profile *profile = table->slice->profile;
    if (profile->kind == PROFILE_HEAP) {
        /* Blocks that were there at the peak may all be gone at the end. */
        const char *name = slice_metric(table->slice)->name;
        bool is_cumulative = starts_with(name, "alloc_") || strcmp(name, PEAK_METRIC) == 0;
        table->count_metric =
            profile_find_metric(profile, is_cumulative ? "alloc_objects" : "inuse_objects");
        table->size_metric =
            profile_find_metric(profile, is_cumulative ? "alloc_space" : "inuse_space");
        table->sampled = profile->period > 1;
        return;
    }
    table->count_metric = profile->kind == PROFILE_CONTENTION
                              ? profile_find_metric(profile, "contentions")
                              : profile_sample_metric(profile, table->slice->metric);
    table->sampled =
        table->count_metric != NO_ID || (has_period_of_metric(table->slice) && profile->period > 1);
}

/* An object of size s is sampled with p = 1 - exp(-s / period), and then counts 1 / p times. */
static double heap_variance(const struct run_table *table, const double *values, double value)
{
    double period = table->slice->profile->period;
    if (table->count_metric == NO_ID || table->size_metric == NO_ID)
        return fabs(value) * period;
    double objects = fabs(values[table->count_metric]);
    double bytes = fabs(values[table->size_metric]);
    if (objects == 0 || bytes == 0)
        return 0;
    double size = MAX(bytes / objects, 1);
    if (size > 40 * period) /* it is all but sure to be sampled */
        return 0;
    return fabs(value) * (slice_metric(table->slice)->unit == UNIT_BYTES ? size : 1) /
           expm1(size / period);
}

static double variance_of_sample(const struct run_table *table, const struct stack_walk *walk)
{
    const struct profile *profile = table->slice->profile;
    const double *values = samples_values(table->slice->samples, walk->row);
    if (!table->sampled)
        return 0;
    if (profile->kind == PROFILE_HEAP)
        return heap_variance(table, values, walk->value);
    double count = table->count_metric == NO_ID ? 0 : fabs(values[table->count_metric]);
    if (count == 0)
        return fabs(walk->value) *
               (has_period_of_metric(table->slice) ? profile->period : fabs(walk->value));
    /* Contentions are stored multiplied by the period. */
    if (profile->kind == PROFILE_CONTENTION && profile->period > 1)
        count /= profile->period;
    return walk->value * walk->value / count;
}

void run_table_add(const struct run_table *table, const struct stack_walk *walk,
                   struct measurements sum)
{
    uint32_t run = run_of_sample(table, walk->row);
    sum.values[run] += walk->value;
    sum.variances[run] += variance_of_sample(table, walk);
}

void measurements_init(struct measurements *measurements, size_t count)
{
    measurements->values = allocate_zeroed(count, sizeof(double));
    measurements->variances = allocate_zeroed(count, sizeof(double));
}

void measurements_deinit(struct measurements *measurements)
{
    free(measurements->values);
    free(measurements->variances);
    *measurements = (struct measurements){0};
}

void measurements_add(struct measurements sum, struct measurements more, double sign, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sum.values[i] += sign * more.values[i];
        sum.variances[i] = fmax(sum.variances[i] + sign * more.variances[i], 0);
    }
}

struct error *run_table_init(struct run_table *table, const struct slice *slice, size_t run_count)
{
    *table = (struct run_table){
        .slice = slice, .run_count = run_count, .row_of_node = ids_create(slice->nodes->count)};
    find_runs(table);
    find_sample_counts(table);
    for (struct stack_walk walk = {.slice = slice}; stack_walk_next(&walk);) {
        uint32_t node = slice->nodes->of_frame[walk.frames.items[0]];
        if (table->row_of_node[node] == NO_ID) {
            table->row_of_node[node] = (uint32_t)table->nodes.count;
            array_push(&table->nodes, node);
        }
    }
    if (table->nodes.count > MAX_RUN_TABLE_CELLS / run_count)
        return error_create("%zu rows in %zu profiles are more than the limit of %d values; give "
                            "fewer profiles, or use --focus or --by file",
                            table->nodes.count, run_count, MAX_RUN_TABLE_CELLS);

    measurements_init(&table->cells, table->nodes.count * run_count);
    measurements_init(&table->totals, run_count);
    for (struct stack_walk walk = {.slice = slice}; stack_walk_next(&walk);) {
        run_table_add(table, &walk, run_table_row(table, row_of_walk(table, &walk)));
        run_table_add(table, &walk, table->totals);
    }
    return NULL;
}

void run_table_deinit(struct run_table *table)
{
    free(table->nodes.items);
    free(table->row_of_node);
    free(table->run_of_labels);
    measurements_deinit(&table->cells);
    measurements_deinit(&table->totals);
    *table = (struct run_table){0};
}
