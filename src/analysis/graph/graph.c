#include "analysis/graph/graph.h"

#include <math.h>

#include "analysis/graph/graph_builder.h"
#include "analysis/graph/mean.h"
#include "base/parallel.h"
#include "base/sort.h"

struct edge *builder_edge(struct graph_builder *builder, uint32_t caller, uint32_t callee)
{
    struct graph *graph = builder->graph;
    uint32_t *id = map_slot(&builder->edge_ids, map_pair(caller, callee));
    if (*id == NO_ID) {
        *id = (uint32_t)graph->edges.count;
        array_push(&graph->edges,
                   (struct edge){.caller = caller, .callee = callee, .inlined = true});
        array_push(&builder->edge_stamps, 0);
    }
    return &graph->edges.items[*id];
}

static void add_edges(struct graph_builder *builder, const id_array *frames, double value)
{
    const struct view *view = builder->graph->view;
    const bool *wanted = builder->wanted;
    for (size_t i = 1; i < frames->count; i++) {
        uint32_t callee = frames->items[i - 1];
        uint32_t caller = frames->items[i];
        if (wanted && !wanted[view->node_of_frame[caller]] && !wanted[view->node_of_frame[callee]])
            continue;
        if (view_is_same_call(view, callee, caller))
            continue;
        struct edge *edge =
            builder_edge(builder, view->node_of_frame[caller], view->node_of_frame[callee]);
        uint32_t *stamp = &builder->edge_stamps.items[edge - builder->graph->edges.items];
        edge->cost += *stamp == builder->stack_number ? 0 : value;
        *stamp = builder->stack_number;
        if (edge->inlined)
            edge->inlined = frame_is_inlined(view->profile, callee);
    }
}

void builder_add_path(struct graph_builder *builder, const id_array *frames, double value)
{
    const uint32_t *node_of_frame = builder->graph->view->node_of_frame;
    struct tally *tallies = builder->tallies;
    uint32_t number = ++builder->stack_number;
    array_each (frame, frames) {
        struct tally *tally = &tallies[node_of_frame[*frame]];
        if (tally->stamp != number)
            tally->total += value;
        tally->stamp = number;
    }
    if (builder->wants_edges)
        add_edges(builder, frames, value);
}

void builder_flush(struct graph_builder *builder)
{
    for (size_t node = 0; node < builder->graph->view->nodes.count; node++) {
        builder->graph->costs[node].total += builder->tallies[node].total;
        builder->tallies[node].total = 0;
    }
}

static void add_rows(struct graph_builder *builder, size_t first, size_t end)
{
    struct graph *graph = builder->graph;
    const struct view *view = graph->view;
    uint32_t sample_metric = profile_sample_metric(view->profile, view->metric);
    struct stack_walk walk = {view, .next_row = first,
                              .skipped_tail = view->samples->rows.count - end};
    while (stack_walk_next(&walk)) {
        struct cost *leaf = &graph->costs[view->node_of_frame[walk.frames.items[0]]];
        leaf->self += walk.value;
        if (sample_metric != NO_ID)
            leaf->samples += samples_values(view->samples, walk.row)[sample_metric];
        graph->shown += walk.value;
        builder_add_path(builder, &walk.frames, walk.value);
    }
    builder_flush(builder);
}

static void builder_init(struct graph_builder *builder, struct graph *graph,
                         const struct view *view, enum graph_parts parts)
{
    *graph = (struct graph){.view = view,
                            .costs = allocate_zeroed(view->nodes.count, sizeof(struct cost))};
    *builder =
        (struct graph_builder){.graph = graph,
                               .wants_edges = parts == GRAPH_NODES_AND_EDGES,
                               .tallies = allocate_zeroed(view->nodes.count, sizeof(struct tally))};
}

static void builder_deinit(struct graph_builder *builder)
{
    map_deinit(&builder->edge_ids);
    free(builder->tallies);
    free(builder->edge_stamps.items);
}

/* Their number is fixed, so that the sums are rounded alike with any number of threads. */
enum { SLICES = 4, FEWEST_ROWS_TO_SLICE = 20000 };

static void add_slice(void *context, size_t slice, size_t worker)
{
    (void)worker;
    struct graph *graph = (struct graph *)context + slice;
    size_t rows = graph->view->samples->rows.count;
    AUTO(builder_deinit) struct graph_builder builder;
    struct graph own; /* neighbours in the array would share a cache line */
    builder_init(&builder, &own, graph->view, GRAPH_NODES);
    add_rows(&builder, rows * slice / SLICES, rows * (slice + 1) / SLICES);
    *graph = own;
}

static void add_samples(struct graph_builder *builder)
{
    struct graph *graph = builder->graph;
    const struct view *view = graph->view;
    size_t rows = view->samples->rows.count;
    if (builder->wants_edges || rows < MAX(FEWEST_ROWS_TO_SLICE, SLICES * view->nodes.count)) {
        add_rows(builder, 0, rows);
        return;
    }
    struct graph slices[SLICES];
    for (size_t i = 0; i < SLICES; i++)
        slices[i].view = view;
    parallel_for(view->options.jobs, SLICES, add_slice, slices);
    for (struct graph *slice = slices; slice < slices + SLICES; slice++) {
        for (size_t node = 0; node < view->nodes.count; node++) {
            graph->costs[node].self += slice->costs[node].self;
            graph->costs[node].total += slice->costs[node].total;
            graph->costs[node].samples += slice->costs[node].samples;
        }
        graph->shown += slice->shown;
        graph_deinit(slice);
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
        order = node_compare(graph->view, left->caller, right->caller);
    return order ? order : node_compare(graph->view, left->callee, right->callee);
}

static void index_edges(struct graph *graph)
{
    size_t node_count = graph->view->nodes.count;
    groups_init_by(&graph->edges_in, node_count, &graph->edges, callee);
    groups_init_by(&graph->edges_out, node_count, &graph->edges, caller);
    struct groups *both[] = {&graph->edges_in, &graph->edges_out};
    for (size_t side = 0; side < COUNT_OF(both); side++)
        for (uint32_t node = 0; node < node_count; node++)
            sort_ids(both[side]->rows + both[side]->starts[node],
                     groups_get(both[side], node).count, by_edge_cost, graph);
}

static void add_up(struct graph *graph, const struct view *view, enum graph_parts parts,
                   const bool *wanted)
{
    AUTO(builder_deinit) struct graph_builder builder;
    builder_init(&builder, graph, view, parts);
    builder.wanted = wanted;
    add_samples(&builder);
    if (view->profile->evidence != EVIDENCE_STACKS)
        builder_add_arcs(&builder);
    for (struct cost *cost = graph->costs; cost < graph->costs + view->nodes.count; cost++)
        cost->present |= cost->self != 0 || cost->total != 0;
}

static void divide_by_counts(struct graph *graph, enum graph_parts parts, const bool *wanted)
{
    struct view counting = *graph->view;
    counting.metric = mean_count_metric(graph->view);
    AUTO(graph_deinit) struct graph counts;
    add_up(&counts, &counting, parts, wanted);
    for (size_t node = 0; node < counting.nodes.count; node++) {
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

static void build(struct graph *graph, const struct view *view, enum graph_parts parts,
                  const bool *wanted)
{
    add_up(graph, view, parts, wanted);
    if (view->options.mean)
        divide_by_counts(graph, parts, wanted);
    if (parts == GRAPH_NODES_AND_EDGES)
        index_edges(graph);
}

void graph_init(struct graph *graph, const struct view *view, enum graph_parts parts)
{
    build(graph, view, parts, NULL);
}

void graph_init_around(struct graph *graph, const struct view *view, const bool *wanted)
{
    build(graph, view, GRAPH_NODES_AND_EDGES, wanted);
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
