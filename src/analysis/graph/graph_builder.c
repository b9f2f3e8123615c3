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

static void find_calls(struct graph_builder *builder, const id_array *frames)
{
    const struct slice *slice = builder->graph->slice;
    const uint32_t *node_of_frame = slice->nodes->of_frame;
    const bool *wanted = builder->wanted;
    array_resize(&builder->calls, frames->count);
    struct path_call *next = builder->calls.items;
    uint32_t callee = frames->count ? node_of_frame[frames->items[0]] : NO_ID;
    for (size_t i = 1; i < frames->count; i++) {
        uint32_t caller = node_of_frame[frames->items[i]];
        *next = (struct path_call){caller, callee, frames->items[i - 1]};
        if (caller != callee || !slice_is_same_call(slice, frames->items[i - 1], frames->items[i]))
            next += !wanted || (wanted[caller] | wanted[callee]);
        callee = caller;
    }
    builder->calls.count = (size_t)(next - builder->calls.items);
}

/* In three steps, so that a stack waits for memory three times, and not three times a frame. */
static void add_edges(struct graph_builder *builder, const id_array *frames, double value)
{
    struct graph *graph = builder->graph;
    find_calls(builder, frames);
    array_each (call, &builder->calls)
        map_prefetch(&builder->edge_ids, map_pair(call->caller, call->callee));
    array_each (call, &builder->calls) {
        call->edge = map_get(&builder->edge_ids, map_pair(call->caller, call->callee));
        if (call->edge == NO_ID) {
            call->edge = (uint32_t)graph->edges.count;
            builder_edge(builder, call->caller, call->callee);
        }
        __builtin_prefetch(&graph->edges.items[call->edge]);
        __builtin_prefetch(&builder->edge_stamps.items[call->edge]);
    }
    array_each (call, &builder->calls) {
        struct edge *edge = &graph->edges.items[call->edge];
        uint32_t *stamp = &builder->edge_stamps.items[call->edge];
        edge->cost += *stamp == builder->stack_number ? 0 : value;
        *stamp = builder->stack_number;
        if (edge->inlined)
            edge->inlined = frame_is_inlined(graph->slice->profile, call->callee_frame);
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
