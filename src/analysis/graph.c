#include "analysis/graph.h"

#include <math.h>

#include "analysis/graph_builder.h"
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
    for (size_t i = 1; i < frames->count; i++) {
        uint32_t callee = frames->items[i - 1];
        uint32_t caller = frames->items[i];
        bool is_one_node = view->node_of_frame[caller] == view->node_of_frame[callee];
        /* A function going on in its own clone, or a file calling itself, is not recursion. */
        if (is_one_node && (view->nodes.items[view->node_of_frame[callee]].function == NO_ID ||
                            view->profile->frames.items[caller].function !=
                                view->profile->frames.items[callee].function))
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

static void add_samples(struct graph_builder *builder)
{
    struct graph *graph = builder->graph;
    const struct view *view = graph->view;
    uint32_t sample_metric = profile_sample_metric(view->profile, view->metric);
    for (struct stack_walk walk = {.view = view}; stack_walk_next(&walk);) {
        struct cost *leaf = &graph->costs[view->node_of_frame[walk.frames.items[0]]];
        leaf->self += walk.value;
        if (sample_metric != NO_ID)
            leaf->samples += samples_values(view->samples, walk.row)[sample_metric];
        graph->shown += walk.value;
        builder_add_path(builder, &walk.frames, walk.value);
    }
}

static int compare_strings(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

int node_compare(const struct view *view, uint32_t a, uint32_t b)
{
    const struct node *left = &view->nodes.items[a];
    const struct node *right = &view->nodes.items[b];
    int order = compare_strings(left->name, right->name);
    if (!order)
        order = compare_strings(left->module, right->module);
    if (!order)
        order = compare_strings(left->file, right->file);
    return order ? order : COMPARE(left->line, right->line);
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

static void add_up(struct graph *graph, const struct view *view, enum graph_parts parts)
{
    *graph = (struct graph){.view = view,
                            .costs = allocate_zeroed(view->nodes.count, sizeof(struct cost))};
    struct graph_builder builder = {.graph = graph,
                                    .wants_edges = parts == GRAPH_NODES_AND_EDGES,
                                    .tallies =
                                        allocate_zeroed(view->nodes.count, sizeof(struct tally))};
    add_samples(&builder);
    builder_flush(&builder);
    if (view->profile->evidence != EVIDENCE_STACKS)
        builder_add_arcs(&builder);
    for (struct cost *cost = graph->costs; cost < graph->costs + view->nodes.count; cost++)
        cost->present |= cost->self != 0 || cost->total != 0;
    map_deinit(&builder.edge_ids);
    free(builder.tallies);
    free(builder.edge_stamps.items);
}

static double ratio(double sum, double count)
{
    return count == 0 ? 0 : sum / count;
}

/* The count that goes with a metric: alloc_objects for alloc_space, else the first column. */
static uint32_t count_metric(const struct view *view)
{
    struct text name = text_of(view_metric(view)->name);
    AUTO_FREE char *objects = string_format(
        "%.*s_objects", TEXT_ARGS(text_take_until(&(struct text){name.data, name.length}, '_')));
    uint32_t metric = profile_find_metric(view->profile, objects);
    return metric == NO_ID ? 0 : metric;
}

/* A mean is taken after adding up, never by adding up means. */
static void divide_by_counts(struct graph *graph, enum graph_parts parts)
{
    struct view counting = *graph->view;
    counting.metric = count_metric(graph->view);
    AUTO(graph_deinit) struct graph counts;
    add_up(&counts, &counting, parts);
    for (size_t node = 0; node < counting.nodes.count; node++) {
        graph->costs[node].self = ratio(graph->costs[node].self, counts.costs[node].self);
        graph->costs[node].total = ratio(graph->costs[node].total, counts.costs[node].total);
    }
    AUTO(map_deinit) struct map counted_edges = {0};
    for (uint32_t id = 0; id < counts.edges.count; id++)
        *map_slot(&counted_edges,
                  map_pair(counts.edges.items[id].caller, counts.edges.items[id].callee)) = id;
    array_each (edge, &graph->edges) {
        uint32_t id = map_get(&counted_edges, map_pair(edge->caller, edge->callee));
        edge->cost = id == NO_ID ? 0 : ratio(edge->cost, counts.edges.items[id].cost);
    }
}

void graph_init(struct graph *graph, const struct view *view, enum graph_parts parts)
{
    add_up(graph, view, parts);
    if (view->options.mean)
        divide_by_counts(graph, parts);
    if (parts == GRAPH_NODES_AND_EDGES)
        index_edges(graph);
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

struct sorting {
    const struct graph *graph;
    enum sort_order order;
};

static int by_cost(const void *context, uint32_t a, uint32_t b)
{
    const struct sorting *sorting = context;
    const struct cost *left = &sorting->graph->costs[a];
    const struct cost *right = &sorting->graph->costs[b];
    int by_total = COMPARE(fabs(right->total), fabs(left->total));
    int by_calls = COMPARE(right->calls, left->calls);
    int order = 0;
    if (sorting->order == SORT_NAME)
        order = node_compare(sorting->graph->view, a, b);
    else if (sorting->order == SORT_CALLS)
        order = by_calls;
    else if (sorting->order == SORT_TOTAL)
        order = by_total;
    if (!order)
        order = COMPARE(fabs(right->self), fabs(left->self));
    if (!order)
        order = by_total ? by_total : by_calls;
    return order ? order : node_compare(sorting->graph->view, a, b);
}

void graph_sort(const struct graph *graph, enum sort_order order, id_array *nodes)
{
    nodes->count = 0;
    for (uint32_t node = 0; node < graph->view->nodes.count; node++)
        if (graph->costs[node].present)
            array_push(nodes, node);
    sort_ids(nodes->items, nodes->count, by_cost, &(struct sorting){graph, order});
}
