#include "analysis/compare/tester.h"

#include <math.h>

#include "analysis/compare/statistics.h"

static enum noise find_noise(const struct run_table *table)
{
    if (table->run_count > 2)
        return NOISE_BETWEEN_RUNS;
    if (table->sampled)
        return NOISE_SAMPLING;
    return slice_metric(table->slice)->unit == UNIT_NANOSECONDS ? NOISE_UNKNOWN : NOISE_NONE;
}

static bool measures_time(const struct run_table *table)
{
    enum unit unit = slice_metric(table->slice)->unit;
    return unit == UNIT_NANOSECONDS ||
           (unit == UNIT_COUNT && table->sampled && table->slice->profile->kind != PROFILE_HEAP);
}

struct level level_for(const struct tester *tester, double tail)
{
    size_t freedom = tester->old_runs + tester->new_runs - 2;
    return (struct level){freedom ? student_critical(tail, freedom) : 0, normal_critical(tail)};
}

void tester_init(struct tester *tester, const struct run_table *table, size_t old_runs)
{
    size_t runs = table->run_count;
    *tester = (struct tester){table, old_runs, runs - old_runs, find_noise(table)};
    tester->for_total = level_for(tester, FALSE_ALARMS / 4);
    tester->for_rows = level_for(tester, FALSE_ALARMS / 4 / (double)MAX(table->nodes.count, 1));
    tester->for_bound = level_for(tester, FALSE_PASSES);
    tester->uses_yardstick = measures_time(table) && tester->noise != NOISE_UNKNOWN;
    tester->set_aside = allocate_zeroed(table->nodes.count, sizeof *tester->set_aside);
    measurements_init(&tester->yardstick, runs);
    measurements_init(&tester->rest, runs);
    measurements_init(&tester->scaled, runs);
    measurements_add(tester->yardstick, table->totals, 1, runs);
}

void tester_deinit(struct tester *tester)
{
    free(tester->set_aside);
    measurements_deinit(&tester->yardstick);
    measurements_deinit(&tester->rest);
    measurements_deinit(&tester->scaled);
}

void tester_set_aside(struct tester *tester, uint32_t row)
{
    if (!tester->set_aside[row])
        measurements_add(tester->yardstick, run_table_row(tester->table, row), -1,
                         tester->table->run_count);
    tester->set_aside[row] = true;
}

double clarity_of(struct difference difference, struct level level)
{
    return fabs(difference.value) / fmax(margin(difference, level), 1e-100);
}

struct difference compare_plainly(const struct tester *tester, struct measurements runs)
{
    const double *new_values = runs.values + tester->old_runs;
    double old_count = (double)tester->old_runs;
    double new_count = (double)tester->new_runs;
    double old = mean_of(runs.values, tester->old_runs);
    double new = mean_of(new_values, tester->new_runs);
    struct difference result = {
        .value = fabs(new - old) > ROUNDING * fabs(old) ? new - old : 0,
        .sampling_error =
            sqrt(mean_of(runs.variances, tester->old_runs) / old_count +
                 mean_of(runs.variances + tester->old_runs, tester->new_runs) / new_count),
    };
    if (tester->noise != NOISE_BETWEEN_RUNS)
        return result;
    double old_scatter = scatter_of(runs.values, tester->old_runs);
    double new_scatter = scatter_of(new_values, tester->new_runs);
    double pooled =
        (old_scatter + new_scatter) / (old_count + new_count - 2) * (1 / old_count + 1 / new_count);
    /* Pooling understates the error when the side with fewer runs is the noisier. */
    double apart = old_scatter / MAX(old_count - 1, 1) / old_count +
                   new_scatter / MAX(new_count - 1, 1) / new_count;
    result.run_error = sqrt(MAX(pooled, apart));
    return result;
}

bool compare_with_rest(struct tester *tester, struct measurements runs, bool is_in_yardstick,
                       struct difference *difference)
{
    struct measurements rest = tester->rest;
    double own_part = is_in_yardstick ? 1 : 0;
    for (size_t run = 0; run < tester->table->run_count; run++) {
        rest.values[run] = tester->yardstick.values[run] - own_part * runs.values[run];
        rest.variances[run] =
            fmax(tester->yardstick.variances[run] - own_part * runs.variances[run], 0);
        if (rest.values[run] <= 1e-9 * fabs(tester->table->totals.values[run]))
            return false;
    }
    double usual = mean_of(rest.values, tester->old_runs);
    for (size_t run = 0; run < tester->table->run_count; run++) {
        double scale = usual / rest.values[run];
        double ratio = runs.values[run] / rest.values[run];
        tester->scaled.values[run] = runs.values[run] * scale;
        tester->scaled.variances[run] =
            (runs.variances[run] + ratio * ratio * rest.variances[run]) * scale * scale;
    }
    *difference = compare_plainly(tester, tester->scaled);
    return true;
}

struct change describe_change(const struct tester *tester, struct measurements runs,
                              struct difference difference, struct level level, double also)
{
    double unknown = tester->noise == NOISE_UNKNOWN ? INFINITY : 0;
    double width = margin(difference, level) + unknown;
    double plain = compare_plainly(tester, runs).value;
    struct change change = {
        .node = NO_ID,
        .old = mean_of(runs.values, tester->old_runs),
        .new = mean_of(runs.values + tester->old_runs, tester->new_runs),
        .estimate = difference.value,
        .low = fmin(difference.value - width, fmin(plain, also)),
        .high = fmax(difference.value + width, fmax(plain, also)),
        .at_most = difference.value + margin(difference, tester->for_bound) + unknown,
        .spread = MAX(difference.run_error, difference.sampling_error) /
                  sqrt(1 / (double)tester->old_runs + 1 / (double)tester->new_runs),
    };
    change.new = plain == 0 ? change.old : change.new;
    change.significant = change.low > 0 || change.high < 0;
    return change;
}
