#include "analysis/compare/paired_graph.h"

#include <math.h>

#include "analysis/compare/statistics.h"
#include "analysis/graph/graph.h"

struct overlay {
    struct paired_graph *graph;
    struct map edge_ids;
};

static void overlay_init(struct overlay *overlay, struct paired_graph *graph)
{
    *overlay = (struct overlay){graph};
    graph->nodes = allocate_zeroed(graph->slice->nodes->count, sizeof *graph->nodes);
}

static struct paired_edge *find_edge(struct overlay *overlay, uint32_t caller, uint32_t callee)
{
    struct paired_graph *graph = overlay->graph;
    uint32_t *id = map_slot(&overlay->edge_ids, map_pair(caller, callee));
    if (*id == NO_ID) {
        *id = (uint32_t)graph->edges.count;
        array_push(&graph->edges, (struct paired_edge){caller, callee});
    }
    return &graph->edges.items[*id];
}

static double *side_of(struct pair *pair, bool is_old)
{
    return is_old ? &pair->old : &pair->new;
}

/* The graph that profile_of_stacks() kept. False if this side has none. */
static bool add_arcs(struct overlay *overlay, bool is_old, bool *has_calls)
{
    const struct slice *slice = overlay->graph->slice;
    const struct profile *profile = slice->profile;
    const uint32_t *node_of_frame = slice->nodes->of_frame;
    bool found = false;
    for (size_t id = 0; id < profile->arcs.count; id++) {
        const struct arc *arc = &profile->arcs.items[id];
        if (arc->is_base != is_old)
            continue;
        found = true;
        *has_calls |= arc->calls != 0;
        uint32_t callee = node_of_frame[profile->locations.items[arc->to].first_frame];
        struct pair *cost = &overlay->graph->nodes[callee].total;
        struct pair *calls = &overlay->graph->nodes[callee].calls;
        if (arc->from != NO_ID) {
            struct paired_edge *edge = find_edge(
                overlay, node_of_frame[profile->locations.items[arc->from].first_frame], callee);
            cost = &edge->cost;
            calls = &edge->calls;
        }
        *side_of(cost, is_old) +=
            profile->arc_costs.items[id * profile->metrics.count + slice->metric];
        *side_of(calls, is_old) += (double)arc->calls;
    }
    return found;
}

static void add_stacks(struct overlay *overlay, const struct run_table *table, size_t old_runs,
                       bool is_old)
{
    const struct slice *both = table->slice;
    size_t set_count = sequences_count(&both->profile->label_sets);
    AUTO_FREE bool *is_of_side = allocate(set_count, sizeof *is_of_side);
    for (size_t set = 0; set < set_count; set++)
        is_of_side[set] = (table->run_of_labels[set] < old_runs) == is_old;
    struct slice_options options = both->options;
    options.label_sets = is_of_side;
    AUTO(slice_deinit) struct slice slice;
    slice_init(&slice, both->view, options);
    AUTO(graph_deinit) struct graph side;
    graph_init(&side, &slice, GRAPH_NODES_AND_EDGES);
    for (size_t node = 0; node < slice.nodes->count; node++)
        *side_of(&overlay->graph->nodes[node].total, is_old) = side.costs[node].total;
    array_each (edge, &side.edges)
        *side_of(&find_edge(overlay, edge->caller, edge->callee)->cost, is_old) = edge->cost;
}

static void divide(struct pair *sum, struct pair runs)
{
    *sum = (struct pair){sum->old / runs.old, sum->new / runs.new};
}

static bool has_outer_caller(const struct paired_graph *graph, uint32_t node)
{
    struct ids in = groups_get(&graph->edges_in, node);
    return in.count > 1 || (in.count == 1 && graph->edges.items[in.items[0]].caller != node);
}

static void visit_from(struct paired_graph *graph, const struct groups *edges_out, size_t next)
{
    for (; next < graph->top_down.count; next++) {
        uint32_t caller = graph->top_down.items[next];
        struct ids out = groups_get(edges_out, caller);
        for (size_t i = 0; i < out.count; i++) {
            uint32_t callee = graph->edges.items[out.items[i]].callee;
            if (graph->nodes[callee].depth != NO_ID)
                continue;
            graph->nodes[callee].depth = graph->nodes[caller].depth + 1;
            array_push(&graph->top_down, callee);
        }
    }
}

/* Breadth first from the roots, and then from whatever only a cycle leads to. */
static void order_nodes(struct paired_graph *graph)
{
    size_t count = graph->slice->nodes->count;
    AUTO(groups_deinit) struct groups edges_out;
    groups_init_by(&edges_out, count, &graph->edges, caller);
    for (uint32_t node = 0; node < count; node++) {
        bool is_root = !has_outer_caller(graph, node);
        graph->nodes[node].depth = is_root ? 0 : NO_ID;
        if (is_root)
            array_push(&graph->top_down, node);
    }
    visit_from(graph, &edges_out, 0);
    for (uint32_t node = 0; node < count; node++) {
        if (graph->nodes[node].depth != NO_ID)
            continue;
        graph->nodes[node].depth = 0;
        array_push(&graph->top_down, node);
        visit_from(graph, &edges_out, graph->top_down.count - 1);
    }
}

static void choose_parents(struct paired_graph *graph)
{
    AUTO_FREE bool *is_placed = allocate_zeroed(graph->slice->nodes->count, sizeof *is_placed);
    array_each (node, &graph->top_down) {
        struct ids in = groups_get(&graph->edges_in, *node);
        double costliest = -INFINITY;
        graph->nodes[*node].parent = NO_ID;
        for (size_t i = 0; i < in.count; i++) {
            const struct paired_edge *edge = &graph->edges.items[in.items[i]];
            double cost = edge->cost.old + edge->cost.new;
            /* The order of edges is a file's, so it must not break a tie. */
            if (is_placed[edge->caller] &&
                (cost > costliest ||
                 (cost == costliest && edge->caller < graph->nodes[*node].parent))) {
                costliest = cost;
                graph->nodes[*node].parent = edge->caller;
            }
        }
        is_placed[*node] = true;
    }
}

static void overlay_finish(struct overlay *overlay)
{
    struct paired_graph *graph = overlay->graph;
    map_deinit(&overlay->edge_ids);
    groups_init_by(&graph->edges_in, graph->slice->nodes->count, &graph->edges, callee);
    order_nodes(graph);
    choose_parents(graph);
}

static struct pair means_of(const double *values, size_t old_runs, size_t run_count)
{
    return (struct pair){mean_of(values, old_runs),
                         mean_of(values + old_runs, run_count - old_runs)};
}

void paired_graph_init(struct paired_graph *graph, const struct run_table *table, size_t old_runs)
{
    *graph = (struct paired_graph){table->slice, .has_calls = true};
    struct overlay overlay;
    overlay_init(&overlay, graph);
    for (int is_old = 0; is_old < 2; is_old++) {
        bool has_calls = false;
        if (!add_arcs(&overlay, is_old, &has_calls))
            add_stacks(&overlay, table, old_runs, is_old);
        graph->has_calls &= has_calls;
    }
    struct pair runs = {(double)old_runs, (double)(table->run_count - old_runs)};
    for (size_t node = 0; node < table->slice->nodes->count; node++) {
        divide(&graph->nodes[node].total, runs);
        divide(&graph->nodes[node].calls, runs);
    }
    array_each (edge, &graph->edges) {
        divide(&edge->cost, runs);
        divide(&edge->calls, runs);
    }
    for (size_t row = 0; row < table->nodes.count; row++)
        graph->nodes[table->nodes.items[row]].self =
            means_of(run_table_row(table, row).values, old_runs, table->run_count);

    struct pair totals = means_of(table->totals.values, old_runs, table->run_count);
    struct pair variances = means_of(table->totals.variances, old_runs, table->run_count);
    graph->whole = fmax(fabs(totals.old), fabs(totals.new));
    if (graph->whole > 0)
        graph->variance_per_value = (variances.old / runs.old + variances.new / runs.new) /
                                    (fabs(totals.old) + fabs(totals.new));
    overlay_finish(&overlay);
}

static void add_pair(struct pair *sum, struct pair more, double speed)
{
    sum->old += more.old;
    sum->new += speed *more.new;
}

void paired_graph_init_joined(struct paired_graph *graph, const struct paired_graph *from,
                              const uint32_t *same_as, double speed)
{
    *graph =
        (struct paired_graph){from->slice, from->has_calls, from->whole, from->variance_per_value};
    struct overlay overlay;
    overlay_init(&overlay, graph);
    array_each (node, &from->top_down) {
        struct paired_node *joined = &graph->nodes[same_as[*node]];
        add_pair(&joined->self, from->nodes[*node].self, speed);
        add_pair(&joined->total, from->nodes[*node].total, speed);
        add_pair(&joined->calls, from->nodes[*node].calls, 1);
    }
    array_each (edge, &from->edges) {
        struct paired_edge *joined =
            find_edge(&overlay, same_as[edge->caller], same_as[edge->callee]);
        add_pair(&joined->cost, edge->cost, speed);
        add_pair(&joined->calls, edge->calls, 1);
    }
    overlay_finish(&overlay);
}

void paired_graph_deinit(struct paired_graph *graph)
{
    free(graph->nodes);
    free(graph->top_down.items);
    free(graph->edges.items);
    groups_deinit(&graph->edges_in);
    *graph = (struct paired_graph){0};
}

double paired_noise(const struct paired_graph *graph, struct pair cost)
{
    return sqrt(graph->variance_per_value * (fabs(cost.old) + fabs(cost.new)));
}
