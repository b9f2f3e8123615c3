#include "analysis/compare/shape.h"

#include <math.h>

#include "analysis/compare/statistics.h"

/* In standard errors of sampling. */
#define BEYOND_DOUBT 3.0
#define LIKELY 2.5
#define SUGGESTIVE 2.0
#define PLAUSIBLE 1.6
/* The chance that values which only swing line up as well as a leak's must. */
#define CHANCE_SLOPE 0.005
/* In a short series, the swings of a full cache can pass for this part of its earlier growth. */
#define SLOWED 0.4
enum { SHORT_SERIES = 10 };

double slope_critical(size_t dump_count, size_t tests)
{
    return dump_count > 2 ? student_critical(CHANCE_SLOPE / (double)tests, dump_count - 2) : 0;
}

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

/* Whether the second half, by itself, grows in a way that a full cache seldom does. */
static bool still_grows(const struct series *series)
{
    /* So many dumps of a full cache are in ascending order one time in 24, and in 120. */
    enum { RARE_RUN = 4, UNLIKELY_RUN = 5 };
    size_t half = series->count / 2;
    struct series late = {series->values + half, series->variances + half, series->count - half};
    if (late.count < 2 || (late.count >= UNLIKELY_RUN && never_falls(series)))
        return true;
    double weights = 0;
    for (size_t i = 0; i < late.count; i++)
        weights += pow(slope_weight(i, late.count), 2);
    double error = sqrt(mean_of(late.variances, late.count) * weights);
    double slope = fit_line(late.values, late.count).slope;
    if (series->count > SHORT_SERIES)
        return slope > PLAUSIBLE * error;
    bool is_clear = slope > SUGGESTIVE * error || (late.count >= RARE_RUN && never_falls(series));
    return is_clear && slope > SLOWED * fit_line(series->values, half + 1).slope;
}

enum shape series_shape(const struct series *series)
{
    struct line_fit fit = fit_line(series->values, series->count);
    double ends = last_of(series->values, series->count) - series->values[0];
    double rise = never_falls(series) ? ends : fit.slope * (double)(series->count - 1);
    double error = fmax(error_of_rise(series), 1e-9 * fabs(series->values[0]));
    if (levels_off(series))
        return SHAPE_LEVELS_OFF;
    if (rise > BEYOND_DOUBT * error && climbs(series, fit) && still_grows(series))
        return SHAPE_LEAK;
    bool has_direction = fabs(rise) > SUGGESTIVE * error && rise * ends > 0 &&
                         (never_falls(series) || fabs(fit.slope) > SUGGESTIVE * fit.slope_error);
    if (!has_direction)
        return SHAPE_STEADY;
    return rise > 0 ? SHAPE_RISING : SHAPE_SHRINKS;
}

const char *shape_name(enum shape shape)
{
    static const char *const names[] = {"leak", "rising", "levels off", "steady", "shrinks"};
    return names[shape];
}
