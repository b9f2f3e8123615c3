#include "analysis/compare/trend.h"

#include <math.h>

#include "analysis/compare/statistics.h"
#include "analysis/graph/graph.h"

/* In standard errors of sampling. */
#define BEYOND_DOUBT 3.0
#define LIKELY 2.5
#define SUGGESTIVE 2.0
/* The chance that values which only swing line up as well as a leak's must. */
#define CHANCE_SLOPE 0.005
/* Growth has stopped when it is down to this part of its earlier rate. */
#define STOPPED 0.25

struct series {
    const double *values, *variances;
    size_t count;
    double slope_critical;
};

static double last_of(const double *values, size_t count)
{
    return values[count - 1];
}

static size_t third_of(const struct series *series)
{
    return MAX(series->count / 3, 1);
}

/* The lowest value, or with a `sign` of -1 the highest. */
static double extreme(const double *values, size_t count, double sign)
{
    double found = values[0];
    for (size_t i = 1; i < count; i++)
        if (sign * values[i] < sign * found)
            found = values[i];
    return found;
}

/* -1, 0 or 1 for the step to dump `i`. Estimates are rounded in files, which is no step. */
static int step_to(const struct series *series, size_t i)
{
    double step = series->values[i] - series->values[i - 1];
    double rounding = 1e-9 * fabs(series->values[i]) + 0.01 * sqrt(series->variances[i]);
    return (step > rounding) - (step < -rounding);
}

static bool never_falls(const struct series *series)
{
    for (size_t i = 1; i < series->count; i++)
        if (step_to(series, i) < 0)
            return false;
    return true;
}

/*
 * The sampling error of the rise from the first dump to the last. More dumps do not shrink it,
 * because a sampled object stays in every dump until it is freed. If none ever is, the first
 * dump's error cancels.
 */
static double error_of_rise(const struct series *series)
{
    double first = series->variances[0];
    double last = last_of(series->variances, series->count);
    bool accumulates = series->count > 3 && never_falls(series) &&
                       last_of(series->values, series->count) >= 2 * series->values[0];
    return sqrt(accumulates ? fabs(last - first) : first + last);
}

/* The most intervals in a row, before dump `end`, after which growth went on. */
static size_t longest_pause(const struct series *series, size_t end)
{
    size_t longest = 0;
    size_t last_rise = 0;
    for (size_t i = 1; i <= end; i++) {
        if (step_to(series, i) <= 0)
            continue;
        if (last_rise)
            longest = MAX(longest, i - last_rise - 1);
        last_rise = i;
    }
    return longest;
}

/* Whether the series rose up to dump `knee`, and has stayed about there since. */
static bool stops_at(const struct series *series, size_t knee)
{
    const double *tail = series->values + knee;
    size_t length = series->count - knee;
    double intervals = (double)(length - 1);
    double level = mean_of(tail, length);
    double rise = level - series->values[0];
    double variance = mean_of(series->variances + knee, length);
    if (level <= 0 || rise <= BEYOND_DOUBT * sqrt(series->variances[0] + variance) ||
        extreme(tail, length, 1) < series->values[0] + rise / 2)
        return false;

    double expected = rise / (double)knee * intervals;
    double seen = fit_line(tail, length).slope * intervals;
    /* A slow leak can go unsampled for a while, and one that comes in bursts pauses. */
    double chance = sqrt(expected * variance / level * (1 + intervals / (double)knee));
    /* Where objects come and go, each dump has an error of its own. */
    if (!never_falls(&(struct series){tail, series->variances + knee, length}))
        chance = fmax(chance, sqrt(2 * variance));
    return seen < STOPPED * expected && expected - seen > LIKELY * chance &&
           (!never_falls(series) || length - 1 > longest_pause(series, knee));
}

static bool levels_off(const struct series *series)
{
    size_t intervals = series->count - 1;
    size_t shortest = series->count <= 4 ? 1 : 2;
    for (size_t tenths = 2; tenths <= 8 && intervals > 1; tenths++) {
        size_t tail = MAX(intervals * tenths / 10, shortest);
        if (tail < intervals && stops_at(series, intervals - tail))
            return true;
    }
    return false;
}

/* Whether the rise is spread over the series and larger than its swings. */
static bool climbs(const struct series *series, struct line_fit fit)
{
    const double *values = series->values;
    size_t third = third_of(series);
    if (never_falls(series)) {
        size_t steps = 0;
        for (size_t i = 1; i < series->count; i++)
            steps += step_to(series, i) > 0;
        size_t middle = (series->count - 1) / 2;
        return steps >= MIN(series->count - 1, 3) &&
               last_of(values, series->count) > values[middle];
    }
    const double *end = values + series->count - third;
    return fit.slope > series->slope_critical * fit.slope_error &&
           extreme(end, third, 1) > mean_of(values, third) &&
           mean_of(end, third) > extreme(values, third, -1);
}

static enum shape classify(const struct series *series)
{
    struct line_fit fit = fit_line(series->values, series->count);
    double ends = last_of(series->values, series->count) - series->values[0];
    double rise = never_falls(series) ? ends : fit.slope * (double)(series->count - 1);
    double error = fmax(error_of_rise(series), 1e-9 * fabs(series->values[0]));
    if (levels_off(series))
        return SHAPE_LEVELS_OFF;
    if (rise > BEYOND_DOUBT * error && climbs(series, fit))
        return SHAPE_LEAK;
    bool has_direction = fabs(rise) > SUGGESTIVE * error && rise * ends > 0 &&
                         (never_falls(series) || fabs(fit.slope) > SUGGESTIVE * fit.slope_error);
    if (!has_direction)
        return SHAPE_STEADY;
    return rise > 0 ? SHAPE_RISING : SHAPE_SHRINKS;
}

static enum shape shape_of(const struct trend *trend, struct measurements dumps, double critical)
{
    enum shape shape =
        classify(&(struct series){dumps.values, dumps.variances, trend->table.run_count, critical});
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
static void find_hidden_leaks(struct trend *trend, double critical)
{
    const struct run_table *table = &trend->table;
    const struct slice *slice = table->slice;
    AUTO(measurements_deinit) struct measurements stacks;
    measurements_init(&stacks, trend->rows.count * table->run_count);
    for (struct stack_walk walk = {.slice = slice}; stack_walk_next(&walk);) {
        uint32_t row = row_of_walk(table, &walk);
        if (stack_of(slice, walk.row) == stack_of(slice, trend->rows.items[row].sample))
            run_table_add(table, &walk, measurements_row(stacks, row, table->run_count));
    }
    for (size_t row = 0; row < trend->rows.count; row++) {
        struct course *course = &trend->rows.items[row];
        struct measurements stack = measurements_row(stacks, row, table->run_count);
        /* Memory that merely passes from one caller to another leaves the row level. */
        if (course->growth > STOPPED * fit_line(stack.values, table->run_count).slope &&
            shape_of(trend, stack, critical) == SHAPE_LEAK)
            course->shape = SHAPE_LEAK;
    }
}

static int by_suspicion(const void *a, const void *b, void *context)
{
    const struct trend *trend = context;
    const struct course *left = a;
    const struct course *right = b;
    size_t count = trend->table.run_count;
    int order = COMPARE(left->shape, right->shape);
    if (!order && left->shape != SHAPE_STEADY)
        order = COMPARE(fabs(right->growth), fabs(left->growth));
    if (!order)
        order = COMPARE(last_of(right->values, count), last_of(left->values, count));
    return order ? order : node_compare(trend->table.slice, left->node, right->node);
}

struct error *trend_init(struct trend *trend, const struct slice *slice, size_t dump_count)
{
    *trend = (struct trend){.cumulative = starts_with(slice_metric(slice)->name, "alloc_")};
    const struct run_table *table = &trend->table;
    TRY(run_table_init(&trend->table, slice, dump_count));
    double critical = dump_count > 2 ? student_critical(CHANCE_SLOPE, dump_count - 2) : 0;
    trend->total = follow(trend, NO_ID, table->totals, critical);
    for (size_t row = 0; row < table->nodes.count; row++) {
        struct course course =
            follow(trend, table->nodes.items[row], run_table_row(table, row), critical);
        array_push(&trend->rows, course);
    }
    find_fastest_stacks(trend);
    find_hidden_leaks(trend, critical);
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
    free(trend->rows.items);
    *trend = (struct trend){0};
}

const char *shape_name(enum shape shape)
{
    static const char *const names[] = {"leak", "rising", "levels off", "steady", "shrinks"};
    return names[shape];
}
