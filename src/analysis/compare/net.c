#include "analysis/compare/net.h"

#include <math.h>

#include "analysis/compare/statistics.h"
#include "base/containers/sort.h"

/* The share of the rows taken for changed, once some clearly are, that may be so by chance. */
#define FALSE_DISCOVERIES 0.05
/* Of the old total. */
#define LEAST_YARDSTICK 0.1
/* Of the total. Lighter branches count as part of their parents. */
#define LIGHTEST_BRANCH 0.005

enum { MOST_ROUNDS = 8, MOST_BRANCHES = 10000, MANY = 3 };

static double mean_of_all(const struct tester *tester, struct measurements runs)
{
    return mean_of(runs.values, tester->table->run_count);
}

/* For a part of the yardstick. False if it is too much of that to be told from the rest. */
static bool compare_part(struct tester *tester, struct measurements runs, struct difference *result)
{
    if (2 * mean_of_all(tester, runs) > mean_of_all(tester, tester->yardstick))
        return false;
    if (tester->uses_yardstick)
        return compare_with_rest(tester, runs, true, result);
    *result = compare_plainly(tester, runs);
    return true;
}

/* The rows that were found changed one by one. */
struct findings {
    size_t count;
    size_t partial_losses; /* those that shrank, but are still there */
    size_t came, went;
};

static void take_row(struct tester *tester, const struct change *rows, uint32_t row,
                     struct findings *findings)
{
    tester_set_aside(tester, row);
    findings->count++;
    findings->partial_losses += rows[row].new != 0 && rows[row].estimate < 0;
    findings->came += rows[row].old == 0;
    findings->went += rows[row].new == 0;
}

/* The more rows have changed, the less evidence the next needs (Benjamini and Hochberg's rule). */
static void take_likely_rows(struct tester *tester, const struct change *rows,
                             struct findings *findings)
{
    const struct run_table *table = tester->table;
    AUTO_FREE id_array likely = {0};
    for (int round = 0; (round ? likely.count : findings->count) && round < MOST_ROUNDS; round++) {
        double share = (double)findings->count / (double)table->nodes.count;
        struct level level = level_for(tester, FALSE_DISCOVERIES / 2 * share);
        likely.count = 0;
        for (uint32_t row = 0; row < table->nodes.count; row++) {
            struct difference change;
            if (!tester->set_aside[row] &&
                compare_part(tester, run_table_row(table, row), &change) &&
                stands_out(change, level))
                array_push(&likely, row);
        }
        array_each (row, &likely)
            take_row(tester, rows, *row, findings);
    }
}

/*
 * Code that a new function took from its caller, or that was inlined into it, can be lost in the
 * caller's noise. So a caller counts if calls to changed rows only came, or only went.
 */
static void take_callers(struct tester *tester, const struct change *rows,
                         const struct paired_graph *graph)
{
    const struct run_table *table = tester->table;
    AUTO_FREE struct pair *callees = allocate_zeroed(table->nodes.count, sizeof *callees);
    array_each (edge, &graph->edges) {
        uint32_t caller = table->row_of_node[edge->caller];
        uint32_t callee = table->row_of_node[edge->callee];
        if (caller == NO_ID || callee == NO_ID || !rows[callee].significant ||
            !(is_new(edge->cost) || is_gone(edge->cost)))
            continue;
        callees[caller].old += fmin(edge->cost.old, rows[callee].old);
        callees[caller].new += fmin(edge->cost.new, rows[callee].new);
    }
    for (uint32_t row = 0; row < table->nodes.count; row++)
        if ((is_new(callees[row]) || is_gone(callees[row])) &&
            fabs(growth_of(callees[row])) > rows[row].spread / (double)table->run_count)
            tester_set_aside(tester, row);
}

/*
 * How clearly a group of rows changed; over 1 is significant. When most of a program gets faster,
 * the share of the remainder grows, so growth must show in the plain values too.
 */
static double clarity_of_group(struct tester *tester, struct measurements runs, struct level level,
                               struct difference *change)
{
    if (!compare_part(tester, runs, change) ||
        (change->value > 0 && compare_plainly(tester, runs).value < change->value / 2))
        return 0;
    return clarity_of(*change, level);
}

/* The tree of calls, cut down to the nodes that are worth a test. */
struct branches {
    id_array nodes, parents; /* parents come first */
    uint32_t *of_node;       /* the nearest at or above it; NO_ID for none */
    struct measurements sums;
};

static void branches_init(struct branches *branches, const struct paired_graph *graph, size_t runs)
{
    size_t count = graph->top_down.count;
    AUTO_FREE double *weights = allocate_zeroed(count, sizeof *weights);
    for (size_t i = count; i--;) {
        const struct paired_node *node = &graph->nodes[graph->top_down.items[i]];
        weights[graph->top_down.items[i]] += (node->self.old + node->self.new) / 2;
        if (node->parent != NO_ID)
            weights[node->parent] += weights[graph->top_down.items[i]];
    }
    *branches = (struct branches){.of_node = ids_create(count)};
    array_each (id, &graph->top_down) {
        const struct paired_node *node = &graph->nodes[*id];
        uint32_t above = node->parent == NO_ID ? NO_ID : branches->of_node[node->parent];
        branches->of_node[*id] = above;
        if (weights[*id] < LIGHTEST_BRANCH * graph->whole ||
            branches->nodes.count == MOST_BRANCHES || is_new(node->total) || is_gone(node->total))
            continue;
        branches->of_node[*id] = (uint32_t)branches->nodes.count;
        array_push(&branches->nodes, *id);
        array_push(&branches->parents, above);
    }
    measurements_init(&branches->sums, branches->nodes.count * runs);
}

static void branches_deinit(struct branches *branches)
{
    free(branches->nodes.items);
    free(branches->parents.items);
    free(branches->of_node);
    measurements_deinit(&branches->sums);
}

/* Of those that stand out, or NO_ID. Callees come first, so of equals it is the innermost. */
static uint32_t clearest_branch(struct tester *tester, const struct branches *branches,
                                struct change *found)
{
    const struct run_table *table = tester->table;
    size_t runs = table->run_count;
    memset(branches->sums.values, 0, branches->nodes.count * runs * sizeof(double));
    memset(branches->sums.variances, 0, branches->nodes.count * runs * sizeof(double));
    for (size_t row = 0; row < table->nodes.count; row++) {
        uint32_t branch = branches->of_node[table->nodes.items[row]];
        if (branch != NO_ID && !tester->set_aside[row])
            measurements_add(measurements_row(branches->sums, branch, runs),
                             run_table_row(table, row), 1, runs);
    }
    struct level level = level_for(tester, FALSE_ALARMS / 8 / (double)branches->nodes.count);
    uint32_t clearest = NO_ID;
    double best = 1;
    for (size_t branch = branches->nodes.count; branch--;) {
        struct measurements sum = measurements_row(branches->sums, branch, runs);
        if (branches->parents.items[branch] != NO_ID)
            measurements_add(
                measurements_row(branches->sums, branches->parents.items[branch], runs), sum, 1,
                runs);
        struct difference change = {0};
        double clarity = clarity_of_group(tester, sum, level, &change);
        if (clarity <= best)
            continue;
        best = clarity;
        clearest = (uint32_t)branch;
        *found = describe_change(tester, sum, change, level, change.value);
        found->node = branches->nodes.items[branch];
    }
    return clearest;
}

/* A change that is spread over many functions shows in the total of the one that calls them. */
static void take_branches(struct tester *tester, const struct paired_graph *graph, struct net *net)
{
    const struct run_table *table = tester->table;
    AUTO(branches_deinit) struct branches branches;
    branches_init(&branches, graph, table->run_count);
    for (int round = 0; round < MOST_ROUNDS && branches.nodes.count; round++) {
        struct change change;
        uint32_t top = clearest_branch(tester, &branches, &change);
        if (top == NO_ID)
            return;
        array_push(&net->branches, change);
        AUTO_FREE bool *is_below = allocate_zeroed(branches.nodes.count, sizeof *is_below);
        for (size_t branch = top; branch < branches.nodes.count; branch++) {
            uint32_t parent = branches.parents.items[branch];
            is_below[branch] = branch == top || (parent != NO_ID && is_below[parent]);
        }
        for (uint32_t row = 0; row < table->nodes.count; row++) {
            uint32_t branch = branches.of_node[table->nodes.items[row]];
            if (branch != NO_ID && is_below[branch])
                tester_set_aside(tester, row);
        }
    }
}

static int by_weight(const void *weights, uint32_t a, uint32_t b)
{
    return COMPARE(((const double *)weights)[a], ((const double *)weights)[b]);
}

/*
 * Rows too light to judge one by one are judged together, as when many are merged into one. They
 * are chosen by their sum over all runs, which says nothing about the side that has more. If
 * unseen losses are suspected, less evidence will do, and the light or the heavy rows are taken,
 * whichever lost.
 */
static void take_light_rows(struct tester *tester, bool suspects_losses)
{
    static const double shares[] = {0.05, 0.1, 0.2, 0.4};
    const struct run_table *table = tester->table;
    AUTO_FREE double *weights = allocate_zeroed(table->nodes.count, sizeof *weights);
    AUTO_FREE id_array rows = {0};
    for (uint32_t row = 0; row < table->nodes.count; row++) {
        weights[row] = mean_of_all(tester, run_table_row(table, row));
        if (!tester->set_aside[row])
            array_push(&rows, row);
    }
    sort_ids(rows.items, rows.count, by_weight, weights);

    const size_t test_count = COUNT_OF(shares);
    struct level level = suspects_losses ? tester->for_bound
                                         : level_for(tester, FALSE_ALARMS / 8 / (double)test_count);
    AUTO(measurements_deinit) struct measurements sum;
    measurements_init(&sum, table->run_count);
    double whole = mean_of_all(tester, tester->yardstick);
    double weight = 0, heaviest = 0, best = 1;
    size_t count = 0, first = 0, end = 0;
    for (size_t i = 0; i < test_count; i++) {
        /* Equal rows go together, since their order tells which side had them first. */
        for (; count < rows.count &&
               (weight < shares[i] * whole || weights[rows.items[count]] < heaviest * (1 + 1e-6));
             count++) {
            weight += heaviest = weights[rows.items[count]];
            measurements_add(sum, run_table_row(table, rows.items[count]), 1, table->run_count);
        }
        struct difference change = {0};
        double clarity = suspects_losses && compare_part(tester, sum, &change)
                             ? clarity_of(change, level)
                             : clarity_of_group(tester, sum, level, &change);
        if (clarity <= best)
            continue;
        best = clarity;
        bool takes_heavy = suspects_losses && tester->uses_yardstick && change.value > 0;
        first = takes_heavy ? count : 0;
        end = takes_heavy ? rows.count : count;
    }
    for (size_t i = first; i < end; i++)
        tester_set_aside(tester, rows.items[i]);
}

/*
 * False if the machine's speed cannot be told from the program's: the yardstick changed too, or is
 * so small beside the rows that changed against it that it may as well be the other way round.
 */
static bool is_yardstick_sound(const struct tester *tester, const struct change *rows)
{
    double against = 0;
    for (size_t row = 0; row < tester->table->nodes.count; row++)
        against += tester->set_aside[row] && rows[row].new != 0 ? rows[row].old : 0;
    double rest = mean_of(tester->yardstick.values, tester->old_runs);
    return rest > against / 2 &&
           rest > LEAST_YARDSTICK * mean_of(tester->table->totals.values, tester->old_runs) &&
           !stands_out(compare_plainly(tester, tester->yardstick), tester->for_total);
}

/* The total alone decides. If rows clearly grew, a lucky total must not be enough to pass them. */
static void doubt_total(struct net *net, const struct tester *tester, const struct change *rows)
{
    double growth = 0;
    for (size_t row = 0; row < tester->table->nodes.count; row++)
        growth += rows[row].significant ? rows[row].estimate : 0;
    double stricter = net->change.estimate + 2 * (net->change.high - net->change.estimate);
    net->at_most = fmax(net->at_most, fmin(growth, stricter));
}

void net_refine(struct net *net, struct tester *tester, const struct change *rows,
                const struct paired_graph *graph)
{
    const struct run_table *table = tester->table;
    struct findings findings = {0};
    for (uint32_t row = 0; row < table->nodes.count; row++)
        if (rows[row].significant || tester->set_aside[row])
            take_row(tester, rows, row, &findings);
    /* Groups go first: left in the yardstick, they would make every heavy row look changed. */
    take_branches(tester, graph, net);
    take_light_rows(tester, false);
    take_likely_rows(tester, rows, &findings);
    take_callers(tester, rows, graph);
    /* If several rows lost cost, or one did as several came, others probably lost within noise. */
    if (findings.partial_losses >= (findings.came >= findings.went + MANY ? 1 : MANY))
        take_light_rows(tester, true);
    if (!is_yardstick_sound(tester, rows)) {
        doubt_total(net, tester, rows);
        return;
    }
    AUTO(measurements_deinit) struct measurements changed;
    measurements_init(&changed, table->run_count);
    for (size_t row = 0; row < table->nodes.count; row++)
        if (tester->set_aside[row])
            measurements_add(changed, run_table_row(table, row), 1, table->run_count);
    struct difference sum = compare_plainly(tester, changed);
    if (tester->uses_yardstick && !compare_with_rest(tester, changed, false, &sum))
        return;
    if (tester->uses_yardstick)
        net->speed = mean_of(tester->yardstick.values, tester->old_runs) /
                     mean_of(tester->yardstick.values + tester->old_runs, tester->new_runs);

    net->change = describe_change(tester, changed, sum, tester->for_total, sum.value);
    /* Cost that only moved would bring the machine's noise back in with the plain change. */
    net->change.low = sum.value - margin(sum, tester->for_total);
    net->change.high = sum.value + margin(sum, tester->for_total);
    net->at_most = fmax(net->at_most, net->change.at_most);
    net->spread = fmax(net->spread, net->change.spread);
    for (size_t row = 0; row < table->nodes.count; row++) {
        if (tester->set_aside[row])
            continue;
        net->at_most = fmax(net->at_most, sum.value + rows[row].at_most);
        net->spread = fmax(net->spread, rows[row].spread);
    }
}
