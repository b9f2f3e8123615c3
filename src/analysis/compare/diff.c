#include "analysis/compare/diff.h"

#include <math.h>

#include "analysis/compare/statistics.h"
#include "analysis/graph/graph.h"

/* How often the suggested number of runs may still fail to pass an unchanged program. */
#define STILL_INCONCLUSIVE 0.2

enum {
    MOST_SET_ASIDE = 64, /* changed rows taken out of the yardstick, one at a time */
    DOMINANT = 3,        /* a row this many times the rest may be better measured without it */
};

/*
 * When one row changes, the shares of all others move the other way. Of those whose shares moved,
 * the one whose own value moved most clearly is the cause. NO_ID if no share moved.
 */
static uint32_t find_changed_row(struct tester *tester, const id_array *suspects)
{
    uint32_t found = NO_ID;
    double clearest = -1;
    array_each (row, suspects) {
        struct measurements runs = run_table_row(tester->table, *row);
        struct difference share;
        if (tester->set_aside[*row] || !compare_with_rest(tester, runs, true, &share) ||
            !stands_out(share, tester->for_rows))
            continue;
        double clarity = clarity_of(compare_plainly(tester, runs), tester->for_rows);
        if (clarity > clearest) {
            clearest = clarity;
            found = *row;
        }
    }
    return found;
}

/* No speed of the machine explains that, so any number of these are set aside at once. */
static bool came_or_went(const struct tester *tester, struct measurements runs)
{
    size_t count = tester->table->run_count;
    bool came = mean_of(runs.values, tester->old_runs) == 0;
    if (!came && mean_of(runs.values + tester->old_runs, tester->new_runs) != 0)
        return false;
    /* The chance that all its samples fall on this side. */
    double samples =
        (double)count * pow(mean_of(runs.values, count), 2) / mean_of(runs.variances, count);
    double chance =
        pow((double)(came ? tester->new_runs : tester->old_runs) / (double)count, samples);
    return chance < FALSE_ALARMS / 4 &&
           stands_out(compare_plainly(tester, runs), tester->for_bound);
}

static void settle_yardstick(struct tester *tester)
{
    /* Smaller rows cannot bend the yardstick, and there may be very many. */
    const double least_share = 1e-4;
    const struct run_table *table = tester->table;
    double least = least_share * mean_of(table->totals.values, table->run_count);
    AUTO_FREE id_array suspects = {0};
    for (uint32_t row = 0; row < table->nodes.count; row++) {
        if (came_or_went(tester, run_table_row(table, row)))
            tester_set_aside(tester, row);
        else if (mean_of(run_table_row(table, row).values, table->run_count) >= least)
            array_push(&suspects, row);
    }
    for (int round = 0; round < MOST_SET_ASIDE; round++) {
        uint32_t row = find_changed_row(tester, &suspects);
        if (row == NO_ID)
            return;
        tester_set_aside(tester, row);
    }
}

static struct change test_row(struct tester *tester, size_t row)
{
    struct level level = tester->for_rows;
    struct measurements runs = run_table_row(tester->table, row);
    struct difference own = compare_plainly(tester, runs);
    struct difference share;
    if (!tester->uses_yardstick ||
        !compare_with_rest(tester, runs, !tester->set_aside[row], &share))
        return describe_change(tester, runs, own, level, own.value);

    size_t count = tester->table->run_count;
    if (mean_of(runs.values, count) > DOMINANT * mean_of(tester->rest.values, count) &&
        margin(own, level) < margin(share, level))
        return describe_change(tester, runs, own, level, own.value);
    if (!stands_out(compare_plainly(tester, tester->rest), tester->for_total))
        return describe_change(tester, runs, share, level, own.value);
    /* The rest moved too, and the cause may be the machine or the code: both tests must agree. */
    bool agree = stands_out(share, level) && (share.value > 0) == (own.value > 0);
    return describe_change(tester, runs, own, level, agree ? own.value : 0);
}

static struct change test_total(const struct tester *tester)
{
    struct difference difference = compare_plainly(tester, tester->table->totals);
    /* A timer gives a whole run its samples at a fixed rate, so the count is right to about one. */
    if (tester->uses_yardstick && tester->noise == NOISE_BETWEEN_RUNS &&
        !tester->table->slice->view->filtered) {
        double total = mean_of(tester->table->totals.values, tester->table->run_count);
        double variance = mean_of(tester->table->totals.variances, tester->table->run_count);
        if (total > 0 && total * total > variance)
            difference.sampling_error *= sqrt(variance) / total;
    }
    return describe_change(tester, tester->table->totals, difference, tester->for_total,
                           difference.value);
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

struct error *diff_init(struct diff *diff, const struct slice *slice, size_t old_runs,
                        size_t new_runs)
{
    *diff = (struct diff){.old_runs = old_runs, .new_runs = new_runs};
    TRY(run_table_init(&diff->table, slice, old_runs + new_runs));
    AUTO(tester_deinit) struct tester tester;
    tester_init(&tester, &diff->table, old_runs);
    diff->noise = tester.noise;
    diff->is_exact = !diff->table.sampled && slice_metric(slice)->unit != UNIT_NANOSECONDS;
    if (tester.uses_yardstick)
        settle_yardstick(&tester);
    diff->total = test_total(&tester);
    for (size_t row = 0; row < diff->table.nodes.count; row++) {
        struct change change = test_row(&tester, row);
        change.node = diff->table.nodes.items[row];
        array_push(&diff->rows, change);
    }

    paired_graph_init(&diff->graph, &diff->table, old_runs);
    diff->net = (struct net){diff->total, diff->total.at_most, diff->total.spread, .speed = 1};
    if (!diff->is_exact && diff->noise != NOISE_UNKNOWN)
        net_refine(&diff->net, &tester, diff->rows.items, &diff->graph);
    moves_init(&diff->moves, &diff->graph, diff->rows.items, diff->rows.count, diff->net.speed);
    find_causes(&diff->moves, &diff->net, &diff->causes);
    if (diff->rows.count)
        qsort_r(diff->rows.items, diff->rows.count, sizeof *diff->rows.items, by_change, diff);
    return NULL;
}

void diff_deinit(struct diff *diff)
{
    run_table_deinit(&diff->table);
    free(diff->rows.items);
    paired_graph_deinit(&diff->graph);
    free(diff->net.branches.items);
    moves_deinit(&diff->moves);
    free(diff->causes.items);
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

/* A program can allocate nothing and wait for nothing, but it cannot run in no time. */
static bool lacks_a_side(const struct diff *diff)
{
    const struct slice *slice = diff->table.slice;
    bool may_be_empty = slice->profile->kind == PROFILE_HEAP ||
                        slice->profile->kind == PROFILE_CONTENTION ||
                        strcmp(slice_metric(slice)->name, "wait") == 0 ||
                        (diff->is_exact && slice->metric != slice->profile->default_metric);
    return !may_be_empty && (diff->total.old == 0 || diff->total.new == 0);
}

struct gate diff_judge(const struct diff *diff, double allowed)
{
    struct gate gate = {.allowed = allowed,
                        .limit = allowed * fabs(diff->total.old),
                        .ruled_out = diff->net.at_most};
    if (lacks_a_side(diff)) {
        gate.verdict = VERDICT_INCONCLUSIVE;
        gate.ruled_out = INFINITY;
    } else if (change_exceeds(&diff->net.change, gate.limit)) {
        gate.verdict = VERDICT_REGRESSION;
        gate.growth = &diff->net.change;
    } else if (change_exceeds(&diff->total, gate.limit)) {
        gate.verdict = VERDICT_REGRESSION;
        gate.growth = &diff->total;
    } else if (gate.ruled_out > gate.limit * (1 + ROUNDING)) {
        gate.verdict = VERDICT_INCONCLUSIVE;
        gate.runs_needed = runs_needed(diff, diff->net.spread, gate.limit);
    }
    return gate;
}
