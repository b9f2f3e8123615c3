#include "analysis/compare/causes.h"

#include <math.h>

#include "base/containers/sort.h"

/* Of the whole, and of the largest cause. */
#define SLIGHTEST_CAUSE 1e-3
#define SLIGHTEST_BESIDE_LARGEST 0.1

enum { MOST_CAUSES = 5, MOST_TRACED_ROWS = 1000, MOST_TRACED_CALLERS = 100 };

struct climber {
    const struct paired_graph *graph;
    cause_array *causes;
    struct map cause_ids[2]; /* by caller and node, for each value of `is_more_calls` */
    uint32_t *visited;       /* by node: the number of the last climb that passed it */
    uint32_t climb;
    size_t steps_left; /* edges that may still be looked at */
};

static const struct paired_edge *edge_in(const struct climber *self, struct ids in, size_t i)
{
    return &self->graph->edges.items[in.items[i]];
}

/* None, once a tangled graph has used up the steps. */
static struct ids callers_of(struct climber *self, uint32_t node)
{
    struct ids in = groups_get(&self->graph->edges_in, node);
    in.count = in.count <= self->steps_left ? in.count : 0;
    self->steps_left -= in.count;
    return in;
}

static void add_cause(struct climber *self, uint32_t node, const struct paired_edge *edge,
                      bool is_more_calls, double amount)
{
    struct cause cause = {node, edge ? edge->caller : NO_ID, is_more_calls,
                          edge ? edge->calls : self->graph->nodes[node].calls};
    uint32_t *id = map_slot(&self->cause_ids[is_more_calls], map_pair(cause.caller, node));
    if (*id == NO_ID) {
        *id = (uint32_t)self->causes->count;
        array_push(self->causes, cause);
    }
    self->causes->items[*id].amount += amount;
}

/* Whether `part` grew, for its size, at least half as much as `model`. */
static bool grew_alike(struct pair part, struct pair model)
{
    return growth_of(part) > 0 && 2 * growth_of(part) * model.old >= growth_of(model) * part.old;
}

/* With its calls of itself. */
static struct pair entries_of(struct climber *self, uint32_t node)
{
    struct pair entries = self->graph->nodes[node].calls;
    struct ids in = callers_of(self, node);
    for (size_t i = 0; i < in.count; i++) {
        if (edge_in(self, in, i)->caller != node)
            continue;
        entries.old += edge_in(self, in, i)->calls.old;
        entries.new += edge_in(self, in, i)->calls.new;
    }
    return entries;
}

/* What the added calls cost, or the removed ones did. */
static double cost_of_more_calls(const struct paired_edge *edge)
{
    double more = growth_of(edge->calls);
    if (more == 0)
        return 0;
    return more * (more > 0 ? edge->cost.new / edge->calls.new : edge->cost.old / edge->calls.old);
}

/*
 * The caller whose added calls cost most. Of those that account for all of `amount`, the outermost,
 * which leads out of a cycle. Calls of itself have no cost of their own, and so come last.
 */
static const struct paired_edge *busier_caller(struct climber *self, uint32_t node, double amount)
{
    const struct paired_node *nodes = self->graph->nodes;
    const struct paired_edge *best = NULL;
    double most = 0;
    struct ids in = callers_of(self, node);
    for (size_t i = 0; i < in.count; i++) {
        const struct paired_edge *edge = edge_in(self, in, i);
        if (growth_of(edge->calls) <= 0 ||
            (self->visited[edge->caller] == self->climb && edge->caller != node))
            continue;
        double cost = fmin(cost_of_more_calls(edge), amount);
        if (!best || cost > most ||
            (cost == most && nodes[edge->caller].depth < nodes[best->caller].depth)) {
            best = edge;
            most = cost;
        }
    }
    return best;
}

static void climb_by_counts(struct climber *self, const struct paired_edge *edge, double amount)
{
    self->visited[edge->callee] = ++self->climb;
    for (uint32_t caller; self->visited[caller = edge->caller] != self->climb;) {
        self->visited[caller] = self->climb;
        struct pair entries = entries_of(self, caller);
        const struct paired_edge *above = is_new(entries) || grew_alike(entries, edge->calls)
                                              ? busier_caller(self, caller, amount)
                                              : NULL;
        if (!above || (is_new(edge->calls) && !is_new(entries)))
            break;
        edge = above;
    }
    add_cause(self, edge->callee, edge, true, amount);
}

/* The call into a node whose cost grew most; NULL if its other calls grew alike. */
static const struct paired_edge *dearer_caller(struct climber *self, uint32_t node,
                                               bool *has_others)
{
    const struct paired_edge *best = NULL;
    struct pair others = {0};
    struct ids in = callers_of(self, node);
    for (size_t i = 0; i < in.count; i++) {
        const struct paired_edge *edge = edge_in(self, in, i);
        if (edge->caller == node || self->visited[edge->caller] == self->climb)
            continue;
        others.old += edge->cost.old;
        others.new += edge->cost.new;
        if (growth_of(edge->cost) > (best ? growth_of(best->cost) : 0))
            best = edge;
    }
    *has_others = false;
    if (!best)
        return NULL;
    others = (struct pair){others.old - best->cost.old, others.new - best->cost.new};
    *has_others = fmax(others.old, others.new) > 0.1 * best->cost.new;
    bool is_shared = *has_others && grew_alike(others, best->cost) &&
                     growth_of(others) > paired_noise(self->graph, others);
    return is_shared ? NULL : best;
}

static void trace_by_counts(struct climber *self, uint32_t node, double amount)
{
    const struct paired_node *costs = &self->graph->nodes[node];
    struct pair entries = entries_of(self, node);
    struct ids in = callers_of(self, node);
    /* Calls weigh what they cost, but those of a function that calls itself have no cost. */
    bool is_recursive = entries.new != costs->calls.new;
    double all = 0, added = 0, net = 0;
    AUTO_FREE double *weights = allocate(in.count, sizeof *weights);
    for (size_t i = 0; i < in.count; i++) {
        const struct paired_edge *edge = edge_in(self, in, i);
        weights[i] = is_recursive ? growth_of(edge->calls) : cost_of_more_calls(edge);
        all += is_recursive ? edge->calls.new : edge->cost.new;
        added += fmax(weights[i], 0);
        net += weights[i];
    }
    double by_calls = all > 0 && net > 0 ? fmin(amount, net * costs->self.new / all) : 0;
    for (size_t i = 0; i < in.count && by_calls > 0; i++)
        if (weights[i] > added / MOST_TRACED_CALLERS)
            climb_by_counts(self, edge_in(self, in, i), by_calls * weights[i] / added);

    self->climb++;
    bool has_others;
    const struct paired_edge *edge = dearer_caller(self, node, &has_others);
    add_cause(self, node, has_others ? edge : NULL, false, amount - by_calls);
}

static void trace_by_costs(struct climber *self, uint32_t node, double amount)
{
    self->climb++;
    bool has_others;
    const struct paired_edge *edge = dearer_caller(self, node, &has_others);
    const struct paired_edge *entry = edge;
    for (self->visited[node] = self->climb; edge;) {
        uint32_t caller = edge->caller;
        self->visited[caller] = self->climb;
        struct pair total = self->graph->nodes[caller].total;
        struct pair besides = {total.old - edge->cost.old, total.new - edge->cost.new};
        /* A mere wrapper gives no evidence either way, so what is above it decides. */
        bool is_wrapper = besides.old < 0.1 * total.old;
        bool is_part =
            is_new(total) || (!is_wrapper && grew_alike(besides, edge->cost) &&
                              growth_of(besides) > 2 * paired_noise(self->graph, besides));
        if (!is_new(total) && (is_new(edge->cost) || !(is_part || is_wrapper)))
            break;
        if (self->graph->nodes[caller].parent == NO_ID)
            break;
        edge = dearer_caller(self, caller, &has_others);
        if (is_part || (edge && has_others)) {
            node = caller;
            entry = edge;
        }
    }
    add_cause(self, node, entry, false, amount);
}

static void trace(struct climber *self, uint32_t node, double amount)
{
    (self->graph->has_calls ? trace_by_counts : trace_by_costs)(self, node, amount);
}

static int by_growth(const void *growths, uint32_t a, uint32_t b)
{
    return COMPARE(((const double *)growths)[b], ((const double *)growths)[a]);
}

static int by_amount(const void *a, const void *b)
{
    const struct cause *left = a;
    const struct cause *right = b;
    int order = COMPARE(right->amount, left->amount);
    return order
               ? order
               : COMPARE(map_pair(left->node, left->caller), map_pair(right->node, right->caller));
}

void find_causes(const struct moves *moves, const struct net *net, cause_array *causes)
{
    const struct paired_graph *graph = &moves->joined;
    AUTO_FREE uint32_t *visited = allocate_zeroed(graph->top_down.count, sizeof *visited);
    struct climber self = {graph, causes, .visited = visited,
                           .steps_left = 100 * graph->edges.count + (1 << 24)};
    AUTO_FREE id_array grown = {0};
    array_each (node, &graph->top_down)
        if (moves->unexplained[*node] > 0)
            array_push(&grown, *node);
    sort_ids(grown.items, grown.count, by_growth, moves->unexplained);
    grown.count = MIN(grown.count, MOST_TRACED_ROWS);
    array_each (node, &grown)
        trace(&self, *node, moves->unexplained[*node]);
    array_each (branch, &net->branches)
        if (branch->estimate > 0)
            trace(&self, branch->node, branch->estimate);
    map_deinit(&self.cause_ids[false]);
    map_deinit(&self.cause_ids[true]);
    if (!causes->count)
        return;

    qsort(causes->items, causes->count, sizeof *causes->items, by_amount);
    double least = fmax(fmin(SLIGHTEST_CAUSE * graph->whole, fabs(net->change.estimate) / 2),
                        SLIGHTEST_BESIDE_LARGEST * causes->items[0].amount);
    causes->count = MIN(causes->count, MOST_CAUSES);
    while (causes->count && array_last(causes).amount <= least)
        causes->count--;
}
