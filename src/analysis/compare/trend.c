#include "analysis/compare/trend.h"

#include <math.h>

#include "analysis/compare/leak_search.h"
#include "analysis/compare/statistics.h"
#include "analysis/graph/graph.h"

static double last_of(const double *values, size_t count)
{
    return values[count - 1];
}

static enum shape shape_of(const struct trend *trend, struct measurements dumps, double critical)
{
    enum shape shape = series_shape(
        &(struct series){dumps.values, dumps.variances, trend->table.run_count, critical});
    return shape == SHAPE_LEAK && trend->cumulative ? SHAPE_RISING : shape;
}

static struct course follow(const struct trend *trend, uint32_t node, struct measurements dumps,
                            double critical)
{
    return (struct course){node, dumps.values, fit_line(dumps.values, trend->table.run_count).slope,
                           shape_of(trend, dumps, critical), NO_ID};
}

static uint32_t stack_of(const struct slice *slice, size_t sample)
{
    return slice->samples->rows.items[sample].stack;
}

static void find_fastest_stacks(struct trend *trend)
{
    const struct run_table *table = &trend->table;
    const struct slice *slice = table->slice;
    AUTO_FREE double *growth =
        allocate_zeroed(sequences_count(&slice->samples->stacks), sizeof *growth);
    /* The small constant lets the larger of two stacks that do not grow win. */
    for (struct stack_walk walk = {.slice = slice}; stack_walk_next(&walk);)
        growth[stack_of(slice, walk.row)] +=
            walk.value * (slope_weight(run_of_sample(table, walk.row), table->run_count) + 1e-12);
    for (struct stack_walk walk = {.slice = slice}; stack_walk_next(&walk);) {
        uint32_t *best = &trend->rows.items[row_of_walk(table, &walk)].sample;
        if (*best == NO_ID || growth[stack_of(slice, walk.row)] > growth[stack_of(slice, *best)])
            *best = (uint32_t)walk.row;
    }
}

/* A wrapper such as xmalloc() can hide one caller's leak in the swings of another's cache. */
static void find_hidden_leaks(struct trend *trend)
{
    const struct run_table *table = &trend->table;
    id_array *samples = allocate_zeroed(trend->rows.count, sizeof *samples);
    for (struct stack_walk walk = {.slice = table->slice}; stack_walk_next(&walk);)
        array_push(&samples[row_of_walk(table, &walk)], (uint32_t)walk.row);
    AUTO_FREE id_array unexplained = {0};
    struct leak_finding found;
    for (size_t row = 0; row < trend->rows.count; row++) {
        struct course *course = &trend->rows.items[row];
        if (course->shape != SHAPE_LEAK &&
            search_row_for_leak(table, IDS_OF(&samples[row]), course->sample, &found)) {
            course->shape = SHAPE_LEAK;
            course->sample = found.sample;
            course->part = (struct leaking_part){found.frame, found.values, found.growth};
        }
        for (size_t i = 0; i < samples[row].count; i++)
            if (course->shape != SHAPE_LEAK && course->shape != SHAPE_LEVELS_OFF)
                array_push(&unexplained, samples[row].items[i]);
        free(samples[row].items);
    }
    free(samples);
    if (!search_callers_for_leak(table, IDS_OF(&unexplained), &found))
        return;
    uint32_t node = table->slice->nodes->of_frame[found.frame];
    struct course caller = {node,
                            found.values,
                            found.growth,
                            SHAPE_LEAK,
                            found.sample,
                            {found.frame, found.values, found.growth},
                            .has_callees = true};
    if (table->row_of_node[node] == NO_ID ||
        trend->rows.items[table->row_of_node[node]].shape == SHAPE_LEAK)
        array_push(&trend->rows, caller);
    else
        trend->rows.items[table->row_of_node[node]] = caller;
}

static int by_suspicion(const void *a, const void *b, void *context)
{
    const struct trend *trend = context;
    const struct course *left = a;
    const struct course *right = b;
    size_t count = trend->table.run_count;
    int order = COMPARE(left->shape, right->shape);
    if (!order && left->shape != SHAPE_STEADY)
        order = COMPARE(fabs(course_leak_growth(right)), fabs(course_leak_growth(left)));
    if (!order)
        order = COMPARE(last_of(right->values, count), last_of(left->values, count));
    return order ? order : node_compare(trend->table.slice, left->node, right->node);
}

struct error *trend_init(struct trend *trend, const struct slice *slice, size_t dump_count)
{
    *trend = (struct trend){.cumulative = starts_with(slice_metric(slice)->name, "alloc_")};
    const struct run_table *table = &trend->table;
    TRY(run_table_init(&trend->table, slice, dump_count));
    double critical = slope_critical(dump_count, 1);
    trend->total = follow(trend, NO_ID, table->totals, critical);
    for (size_t row = 0; row < table->nodes.count; row++) {
        struct course course =
            follow(trend, table->nodes.items[row], run_table_row(table, row), critical);
        array_push(&trend->rows, course);
    }
    find_fastest_stacks(trend);
    if (!trend->cumulative)
        find_hidden_leaks(trend);
    if (trend->rows.count)
        qsort_r(trend->rows.items, trend->rows.count, sizeof *trend->rows.items, by_suspicion,
                trend);
    /* A cache that filled quickly dwarfs a slow leak, but the sum has not stopped growing. */
    if (trend->total.shape == SHAPE_LEVELS_OFF && trend->rows.items[0].shape == SHAPE_LEAK)
        trend->total.shape = SHAPE_RISING;
    return NULL;
}

void trend_deinit(struct trend *trend)
{
    run_table_deinit(&trend->table);
    array_each (row, &trend->rows)
        free(row->part.values);
    free(trend->rows.items);
    *trend = (struct trend){0};
}

double trend_growth_per_second(const struct trend *trend, const double *values)
{
    size_t count = trend->table.run_count;
    double middle = mean_of(trend->times, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (trend->times[i] - middle) * values[i];
    return sum / scatter_of(trend->times, count);
}
