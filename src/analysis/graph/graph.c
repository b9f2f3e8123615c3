#include "analysis/graph/graph.h"

#include <math.h>

#include "analysis/graph/graph_arcs.h"
#include "analysis/view/path_walk.h"
#include "base/containers/sort.h"
#include "base/parallel.h"

static void add_rows(struct graph_builder *builder, size_t part)
{
    struct graph *graph = builder->graph;
    const struct slice *slice = graph->slice;
    uint32_t sample_metric = profile_sample_metric(slice->profile, slice->metric);
    for (struct path_walk walk = {slice, part}; path_walk_next(&walk);) {
        builder_add_path(builder, walk.frames, walk.shared, walk.value);
        struct cost *leaf = &graph->costs[array_last(&builder->nodes)];
        leaf->self += walk.value;
        if (sample_metric != NO_ID)
            leaf->samples += walk.values[sample_metric];
        graph->shown += walk.value;
    }
}

static void builder_init(struct graph_builder *builder, struct graph *graph,
                         const struct slice *slice, enum graph_parts parts)
{
    *graph = (struct graph){.slice = slice,
                            .costs = allocate_zeroed(slice->nodes->count, sizeof(struct cost))};
    *builder = (struct graph_builder){
        .graph = graph,
        .wants_edges = parts == GRAPH_NODES_AND_EDGES,
        .tallies = allocate_zeroed(slice->nodes->count, sizeof(struct tally))};
}

static void builder_deinit(struct graph_builder *builder)
{
    map_deinit(&builder->edge_ids);
    free(builder->tallies);
    free(builder->edge_tallies.items);
    free(builder->nodes.items);
    free(builder->edges.items);
    free(builder->held.items);
    free(builder->calls.items);
}

struct divided_graph {
    const struct graph_builder *whole;
    struct graph parts[WALK_PARTS];
};

static void add_part(void *context, size_t part, size_t worker)
{
    (void)worker;
    struct divided_graph *divided = context;
    const struct graph_builder *whole = divided->whole;
    const struct graph *graph = whole->graph;
    AUTO(builder_deinit) struct graph_builder builder;
    struct graph own; /* neighbours in the array would share a cache line */
    builder_init(&builder, &own, graph->slice,
                 whole->wants_edges ? GRAPH_NODES_AND_EDGES : GRAPH_NODES);
    builder.wanted = whole->wanted;
    add_rows(&builder, part);
    builder_flush(&builder);
    divided->parts[part] = own;
}

static void add_samples(struct graph_builder *builder)
{
    struct graph *graph = builder->graph;
    const struct slice *slice = graph->slice;
    size_t rows = slice->samples->rows.count;

    size_t parts = walk_part_count(slice->samples);
    if (parts == 1 || rows < WALK_PARTS * slice->nodes->count) {
        for (size_t part = 0; part < parts; part++)
            add_rows(builder, part);
        builder_flush(builder);
        return;
    }
    struct divided_graph divided = {builder};
    parallel_for(slice->view->options.jobs, WALK_PARTS, add_part, &divided);
    for (struct graph *part = divided.parts; part < divided.parts + WALK_PARTS; part++) {
        array_each (edge, &part->edges) {
            struct edge *sum = builder_edge(builder, edge->caller, edge->callee);
            sum->cost += edge->cost;
            sum->inlined &= edge->inlined;
        }
        for (size_t node = 0; node < slice->nodes->count; node++) {
            graph->costs[node].self += part->costs[node].self;
            graph->costs[node].total += part->costs[node].total;
            graph->costs[node].samples += part->costs[node].samples;
        }
        graph->shown += part->shown;
        graph_deinit(part);
    }
}

static int by_edge_cost(const void *context, uint32_t a, uint32_t b)
{
    const struct graph *graph = context;
    const struct edge *left = &graph->edges.items[a];
    const struct edge *right = &graph->edges.items[b];
    int order = COMPARE(fabs(right->cost), fabs(left->cost));
    if (!order)
        order = COMPARE(right->calls, left->calls);
    if (!order)
        order = COMPARE(left->caller == NO_ID, right->caller == NO_ID);
    if (!order && left->caller != right->caller)
        order = node_compare(graph->slice, left->caller, right->caller);
    return order ? order : node_compare(graph->slice, left->callee, right->callee);
}

enum { SORTING_TASKS = 16 };

/* Every task takes nodes from all over, since a few nodes may have most of the edges. */
static void sort_edges(void *context, size_t task, size_t worker)
{
    (void)worker;
    struct graph *graph = context;
    const struct groups *side = task % 2 ? &graph->edges_out : &graph->edges_in;
    for (size_t node = task / 2; node < graph->slice->nodes->count; node += SORTING_TASKS / 2)
        sort_ids(side->rows + side->starts[node], groups_get(side, (uint32_t)node).count,
                 by_edge_cost, graph);
}

static void index_edges(struct graph *graph)
{
    size_t node_count = graph->slice->nodes->count;
    groups_init_by(&graph->edges_in, node_count, &graph->edges, callee);
    groups_init_by(&graph->edges_out, node_count, &graph->edges, caller);
    parallel_for(graph->edges.count < FEWEST_ROWS_TO_DIVIDE ? 1 : graph->slice->view->options.jobs,
                 SORTING_TASKS, sort_edges, graph);
}

/* Equal fractions of two sides are rounded differently, and so do not quite cancel. */
static void clear_residues(struct graph *graph)
{
    const struct slice *slice = graph->slice;
    double residue = MIN(1e-14 * fabs(slice->whole), 0.5);
    for (size_t node = 0; slice->has_base && node < slice->nodes->count; node++) {
        struct cost *cost = &graph->costs[node];
        cost->self = fabs(cost->self) < residue ? 0 : cost->self;
        cost->total = fabs(cost->total) < residue ? 0 : cost->total;
    }
}

static void add_up(struct graph *graph, const struct slice *slice, enum graph_parts parts,
                   const bool *wanted)
{
    AUTO(builder_deinit) struct graph_builder builder;
    builder_init(&builder, graph, slice, parts);
    builder.wanted = wanted;
    add_samples(&builder);
    clear_residues(graph);
    if (slice->profile->evidence != EVIDENCE_STACKS)
        builder_add_arcs(&builder);
    for (struct cost *cost = graph->costs; cost < graph->costs + slice->nodes->count; cost++)
        cost->present |= cost->self != 0 || cost->total != 0;
}

static void divide_by_counts(struct graph *graph, enum graph_parts parts, const bool *wanted)
{
    AUTO(slice_deinit) struct slice counting;
    slice_init_like(&counting, graph->slice, mean_count_metric(graph->slice));
    AUTO(graph_deinit) struct graph counts;
    add_up(&counts, &counting, parts, wanted);
    for (size_t node = 0; node < counting.nodes->count; node++) {
        graph->costs[node].self = mean_per_count(graph->costs[node].self, counts.costs[node].self);
        graph->costs[node].total =
            mean_per_count(graph->costs[node].total, counts.costs[node].total);
    }
    AUTO(map_deinit) struct map counted_edges = {0};
    for (uint32_t id = 0; id < counts.edges.count; id++)
        *map_slot(&counted_edges,
                  map_pair(counts.edges.items[id].caller, counts.edges.items[id].callee)) = id;
    array_each (edge, &graph->edges) {
        uint32_t id = map_get(&counted_edges, map_pair(edge->caller, edge->callee));
        edge->cost = id == NO_ID ? 0 : mean_per_count(edge->cost, counts.edges.items[id].cost);
    }
}

static void build(struct graph *graph, const struct slice *slice, enum graph_parts parts,
                  const bool *wanted)
{
    add_up(graph, slice, parts, wanted);
    if (slice->view->options.mean)
        divide_by_counts(graph, parts, wanted);
    if (parts == GRAPH_NODES_AND_EDGES)
        index_edges(graph);
}

void graph_init(struct graph *graph, const struct slice *slice, enum graph_parts parts)
{
    build(graph, slice, parts, NULL);
}

void graph_init_around(struct graph *graph, const struct slice *slice, const bool *wanted)
{
    build(graph, slice, GRAPH_NODES_AND_EDGES, wanted);
}

void graph_deinit(struct graph *graph)
{
    free(graph->costs);
    free(graph->cycles.items);
    free(graph->edges.items);
    groups_deinit(&graph->edges_in);
    groups_deinit(&graph->edges_out);
    *graph = (struct graph){0};
}

bool graph_edge_has_cost(const struct graph *graph, const struct edge *edge)
{
    if (graph->slice->has_stacks || edge->caller == NO_ID || edge->cost != 0)
        return true;
    uint32_t cycle = graph->costs[edge->callee].cycle;
    return edge->caller != edge->callee && (!cycle || cycle != graph->costs[edge->caller].cycle);
}

double graph_whole_of_edges(const struct graph *graph, uint32_t node, bool of_callers)
{
    const struct cost *cost = &graph->costs[node];
    return of_callers && cost->cycle ? graph->cycles.items[cost->cycle - 1].total : cost->total;
}
