#include "analysis/graph/graph_builder.h"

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

/* `callee` and `caller` are frames. */
static void add_edge(struct graph_builder *builder, uint32_t callee, uint32_t caller, double value)
{
    const struct slice *slice = builder->graph->slice;
    if (slice_is_same_call(slice, callee, caller))
        return;
    struct edge *edge =
        builder_edge(builder, slice->nodes->of_frame[caller], slice->nodes->of_frame[callee]);
    uint32_t *stamp = &builder->edge_stamps.items[edge - builder->graph->edges.items];
    edge->cost += *stamp == builder->stack_number ? 0 : value;
    *stamp = builder->stack_number;
    if (edge->inlined)
        edge->inlined = frame_is_inlined(slice->profile, callee);
}

static void add_edges(struct graph_builder *builder, const id_array *frames, double value)
{
    const uint32_t *node_of_frame = builder->graph->slice->nodes->of_frame;
    const bool *wanted = builder->wanted;
    bool wants_callee = false;
    for (size_t i = 0; i < frames->count; i++) {
        bool wants_caller = !wanted || wanted[node_of_frame[frames->items[i]]];
        if ((wants_caller || wants_callee) && i)
            add_edge(builder, frames->items[i - 1], frames->items[i], value);
        wants_callee = wants_caller;
    }
}

void builder_add_path(struct graph_builder *builder, const id_array *frames, double value)
{
    const uint32_t *node_of_frame = builder->graph->slice->nodes->of_frame;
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
    for (size_t node = 0; node < builder->graph->slice->nodes->count; node++) {
        builder->graph->costs[node].total += builder->tallies[node].total;
        builder->tallies[node].total = 0;
    }
}
