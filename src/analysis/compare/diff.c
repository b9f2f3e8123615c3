#include "analysis/compare/diff.h"

#include <math.h>

#include "analysis/compare/statistics.h"
#include "analysis/graph/graph.h"

/* The chance of calling anything significant by mistake: half for the total, half for all rows. */
#define FALSE_ALARMS 0.05
/* The chance of passing a growth that is over the limit. */
#define FALSE_PASSES 0.05
/* How often the suggested number of runs may still fail to pass an unchanged program. */
#define STILL_INCONCLUSIVE 0.2
/* A difference this small, relative to the values, comes from the order of additions. */
#define ROUNDING 1e-12

enum {
    MOST_SET_ASIDE = 64, /* changed rows taken out of the yardstick, one at a time */
    DOMINANT = 3,        /* a row this many times the rest may be better measured without it */
};

/* A difference of means, with its standard errors from the runs' scatter and from sampling. */
struct difference {
    double value;
    double run_error, sampling_error;
};

/* How many of each kind of standard error make a margin. */
struct level {
    double student, normal;
};

struct tester {
    const struct diff *diff;
    struct level for_total, for_rows, for_bound;
    /* Times rise and fall with the machine's speed. The rows believed unchanged show it. */
    bool uses_yardstick;
    struct measurements yardstick;
    bool *set_aside; /* by row: not part of the yardstick */
    struct measurements rest, scaled;
};

static struct level level_for(const struct diff *diff, double tail)
{
    size_t freedom = diff->old_runs + diff->new_runs - 2;
    return (struct level){freedom ? student_critical(tail, freedom) : 0, normal_critical(tail)};
}

/* A few runs can agree by luck, so sampling error is the least that is allowed for. */
static double margin(struct difference difference, struct level level)
{
    return MAX(level.student * difference.run_error, level.normal * difference.sampling_error);
}

static bool stands_out(struct difference difference, struct level level)
{
    return fabs(difference.value) > margin(difference, level);
}

static struct difference compare(const struct diff *diff, struct measurements runs)
{
    const double *new_values = runs.values + diff->old_runs;
    double old_count = (double)diff->old_runs;
    double new_count = (double)diff->new_runs;
    double old = mean_of(runs.values, diff->old_runs);
    double new = mean_of(new_values, diff->new_runs);
    struct difference result = {
        .value = fabs(new - old) > ROUNDING * fabs(old) ? new - old : 0,
        .sampling_error =
            sqrt(mean_of(runs.variances, diff->old_runs) / old_count +
                 mean_of(runs.variances + diff->old_runs, diff->new_runs) / new_count),
    };
    if (diff->noise != NOISE_BETWEEN_RUNS)
        return result;
    double old_scatter = scatter_of(runs.values, diff->old_runs);
    double new_scatter = scatter_of(new_values, diff->new_runs);
    double pooled =
        (old_scatter + new_scatter) / (old_count + new_count - 2) * (1 / old_count + 1 / new_count);
    /* Pooling understates the error when the side with fewer runs is the noisier. */
    double apart = old_scatter / MAX(old_count - 1, 1) / old_count +
                   new_scatter / MAX(new_count - 1, 1) / new_count;
    result.run_error = sqrt(MAX(pooled, apart));
    return result;
}

/* The row as it would be had the rest of the yardstick taken equally long in every run. */
static bool compare_with_rest(struct tester *tester, size_t row, struct difference *difference)
{
    const struct diff *diff = tester->diff;
    struct measurements own = run_table_row(&diff->table, row);
    struct measurements rest = tester->rest;
    double own_part = tester->set_aside[row] ? 0 : 1;
    for (size_t run = 0; run < diff->table.run_count; run++) {
        rest.values[run] = tester->yardstick.values[run] - own_part * own.values[run];
        rest.variances[run] =
            fmax(tester->yardstick.variances[run] - own_part * own.variances[run], 0);
        if (rest.values[run] <= 1e-9 * fabs(diff->table.totals.values[run]))
            return false;
    }
    double usual = mean_of(rest.values, diff->old_runs);
    for (size_t run = 0; run < diff->table.run_count; run++) {
        double scale = usual / rest.values[run];
        double ratio = own.values[run] / rest.values[run];
        tester->scaled.values[run] = own.values[run] * scale;
        tester->scaled.variances[run] =
            (own.variances[run] + ratio * ratio * rest.variances[run]) * scale * scale;
    }
    *difference = compare(diff, tester->scaled);
    return true;
}

/*
 * When one row changes, the shares of all others move the other way. Of those whose shares moved,
 * the one whose own value moved most clearly is the cause. NO_ID if no share moved.
 */
static uint32_t find_changed_row(struct tester *tester, const id_array *suspects)
{
    uint32_t found = NO_ID;
    double clearest = -1;
    for (size_t i = 0; i < suspects->count; i++) {
        uint32_t row = suspects->items[i];
        struct difference share;
        if (tester->set_aside[row] || !compare_with_rest(tester, row, &share) ||
            !stands_out(share, tester->for_rows))
            continue;
        struct difference own = compare(tester->diff, run_table_row(&tester->diff->table, row));
        double clarity = fabs(own.value) / fmax(margin(own, tester->for_rows), 1e-100);
        if (clarity > clearest) {
            clearest = clarity;
            found = row;
        }
    }
    return found;
}

static void settle_yardstick(struct tester *tester)
{
    /* Smaller rows cannot bend the yardstick, and there may be very many. */
    const double least_share = 1e-4;
    const struct run_table *table = &tester->diff->table;
    size_t runs = table->run_count;
    memcpy(tester->yardstick.values, table->totals.values, runs * sizeof(double));
    memcpy(tester->yardstick.variances, table->totals.variances, runs * sizeof(double));
    double least = least_share * mean_of(table->totals.values, runs);
    AUTO_FREE id_array suspects = {0};
    for (uint32_t row = 0; row < table->nodes.count; row++)
        if (mean_of(run_table_row(table, row).values, runs) >= least)
            array_push(&suspects, row);

    for (int round = 0; round < MOST_SET_ASIDE; round++) {
        uint32_t row = find_changed_row(tester, &suspects);
        if (row == NO_ID)
            return;
        tester->set_aside[row] = true;
        for (size_t run = 0; run < runs; run++) {
            tester->yardstick.values[run] -= run_table_row(table, row).values[run];
            tester->yardstick.variances[run] -= run_table_row(table, row).variances[run];
        }
    }
}

/* The interval always holds `new - old`, and `also`. */
static struct change describe(const struct tester *tester, struct measurements runs,
                              struct difference difference, struct level level, double also)
{
    const struct diff *diff = tester->diff;
    double unknown = diff->noise == NOISE_UNKNOWN ? INFINITY : 0;
    double width = margin(difference, level) + unknown;
    double plain = compare(diff, runs).value;
    struct change change = {
        .node = NO_ID,
        .old = mean_of(runs.values, diff->old_runs),
        .new = mean_of(runs.values + diff->old_runs, diff->new_runs),
        .estimate = difference.value,
        .low = fmin(difference.value - width, fmin(plain, also)),
        .high = fmax(difference.value + width, fmax(plain, also)),
        .at_most = difference.value + margin(difference, tester->for_bound) + unknown,
        .spread = MAX(difference.run_error, difference.sampling_error) /
                  sqrt(1 / (double)diff->old_runs + 1 / (double)diff->new_runs),
    };
    change.significant = change.low > 0 || change.high < 0;
    return change;
}

static struct change test_row(struct tester *tester, size_t row)
{
    const struct diff *diff = tester->diff;
    struct level level = tester->for_rows;
    struct measurements runs = run_table_row(&diff->table, row);
    struct difference own = compare(diff, runs);
    struct difference share;
    if (!tester->uses_yardstick || !compare_with_rest(tester, row, &share))
        return describe(tester, runs, own, level, own.value);

    size_t count = diff->table.run_count;
    if (mean_of(runs.values, count) > DOMINANT * mean_of(tester->rest.values, count) &&
        margin(own, level) < margin(share, level))
        return describe(tester, runs, own, level, own.value);
    if (!stands_out(compare(diff, tester->rest), tester->for_total))
        return describe(tester, runs, share, level, own.value);
    /* The rest moved too, and the cause may be the machine or the code: both tests must agree. */
    bool agree = stands_out(share, level) && (share.value > 0) == (own.value > 0);
    return describe(tester, runs, own, level, agree ? own.value : 0);
}

static struct change test_total(const struct tester *tester)
{
    const struct diff *diff = tester->diff;
    struct difference difference = compare(diff, diff->table.totals);
    /* A timer gives a whole run its samples at a fixed rate, so the count is right to about one. */
    if (tester->uses_yardstick && diff->noise == NOISE_BETWEEN_RUNS &&
        !diff->table.slice->view->filtered) {
        double total = mean_of(diff->table.totals.values, diff->table.run_count);
        double variance = mean_of(diff->table.totals.variances, diff->table.run_count);
        if (total > 0 && total * total > variance)
            difference.sampling_error *= sqrt(variance) / total;
    }
    return describe(tester, diff->table.totals, difference, tester->for_total, difference.value);
}

static int by_change(const void *a, const void *b, void *context)
{
    const struct diff *diff = context;
    const struct change *left = a;
    const struct change *right = b;
    int order = COMPARE(fabs(right->new - right->old), fabs(left->new - left->old));
    if (!order)
        order = COMPARE(right->new, left->new);
    return order ? order : node_compare(diff->table.slice, left->node, right->node);
}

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

struct error *diff_init(struct diff *diff, const struct slice *slice, size_t old_runs,
                        size_t new_runs)
{
    *diff = (struct diff){.old_runs = old_runs, .new_runs = new_runs};
    TRY(run_table_init(&diff->table, slice, old_runs + new_runs));
    diff->noise = find_noise(&diff->table);
    size_t row_count = diff->table.nodes.count;
    AUTO_FREE bool *set_aside = allocate_zeroed(row_count, sizeof *set_aside);
    AUTO(measurements_deinit) struct measurements scratch;
    measurements_init(&scratch, 3 * diff->table.run_count);
    struct tester tester = {
        .diff = diff,
        .for_total = level_for(diff, FALSE_ALARMS / 4),
        .for_rows = level_for(diff, FALSE_ALARMS / 4 / (double)MAX(row_count, 1)),
        .for_bound = level_for(diff, FALSE_PASSES),
        .uses_yardstick = measures_time(&diff->table) && diff->noise != NOISE_UNKNOWN,
        .set_aside = set_aside,
        .yardstick = measurements_row(scratch, 0, diff->table.run_count),
        .rest = measurements_row(scratch, 1, diff->table.run_count),
        .scaled = measurements_row(scratch, 2, diff->table.run_count),
    };
    if (tester.uses_yardstick)
        settle_yardstick(&tester);
    diff->total = test_total(&tester);
    for (size_t row = 0; row < row_count; row++) {
        struct change change = test_row(&tester, row);
        change.node = diff->table.nodes.items[row];
        array_push(&diff->rows, change);
    }
    if (row_count)
        qsort_r(diff->rows.items, row_count, sizeof *diff->rows.items, by_change, diff);
    return NULL;
}

void diff_deinit(struct diff *diff)
{
    run_table_deinit(&diff->table);
    free(diff->rows.items);
    *diff = (struct diff){0};
}

bool change_exceeds(const struct change *change, double limit)
{
    return change->low > 0 && change->estimate > limit * (1 + ROUNDING);
}

static double runs_needed(const struct diff *diff, double spread, double limit)
{
    /* The fewest that give a fair idea of the noise between runs. */
    const double fewest = diff->noise == NOISE_BETWEEN_RUNS ? 0 : 5;
    if (limit <= 0)
        return 0;
    double errors = normal_critical(FALSE_PASSES) + normal_critical(STILL_INCONCLUSIVE);
    double needed = ceil(2 * pow(errors * spread / limit, 2)) + 1;
    /* If there are that many already, the change lies near the limit. */
    double doubled = 2 * (double)MIN(diff->old_runs, diff->new_runs);
    return fmax(needed, fmax(doubled, fewest));
}

struct gate diff_judge(const struct diff *diff, double allowed)
{
    struct gate gate = {.allowed = allowed,
                        .limit = allowed * fabs(diff->total.old),
                        .ruled_out = diff->total.at_most};
    double spread = diff->total.spread;
    array_each (row, &diff->rows) {
        if (change_exceeds(row, gate.limit) &&
            (!gate.culprit || row->estimate > gate.culprit->estimate))
            gate.culprit = row;
        gate.ruled_out = fmax(gate.ruled_out, row->at_most);
        spread = fmax(spread, row->spread);
    }
    if (!gate.culprit && change_exceeds(&diff->total, gate.limit))
        gate.culprit = &diff->total;

    /* A collector that caught nothing must not open the gate. */
    if (measures_time(&diff->table) && (diff->total.old == 0 || diff->total.new == 0)) {
        gate = (struct gate){VERDICT_INCONCLUSIVE, allowed, gate.limit, .ruled_out = INFINITY};
    } else if (gate.culprit) {
        gate.verdict = VERDICT_REGRESSION;
    } else if (gate.ruled_out > gate.limit * (1 + ROUNDING)) {
        gate.verdict = VERDICT_INCONCLUSIVE;
        gate.runs_needed = runs_needed(diff, spread, gate.limit);
    }
    return gate;
}
