#include "analysis/graph/graph_builder.h"

struct edge *builder_edge(struct graph_builder *builder, uint32_t caller, uint32_t callee)
{
    struct graph *graph = builder->graph;
    uint32_t *id = map_slot(&builder->edge_ids, map_pair(caller, callee));
    if (*id == NO_ID) {
        *id = (uint32_t)graph->edges.count;
        array_push(&graph->edges,
                   (struct edge){.caller = caller, .callee = callee, .inlined = true});
        array_push(&builder->edge_tallies, (struct tally){0});
    }
    return &graph->edges.items[*id];
}

#define HELD UINT32_MAX

/* `amounts` is the path's value and 0, for a repeat: a branch on that could not be foreseen. */
static inline void add_once(struct tally *tally, uint32_t path_number, const double amounts[2])
{
    tally->total += amounts[tally->stamp >= path_number];
    tally->stamp = MAX(tally->stamp, path_number);
}

/* Returns `id`, or NO_ID if there is nothing more to hold. */
static uint32_t hold(struct tally *tallies, uint32_t id)
{
    if (id == NO_ID || tallies[id].stamp == HELD)
        return NO_ID;
    tallies[id].stamp = HELD;
    return id;
}

static void let_go(struct tally *tallies, uint32_t id, double owed)
{
    if (id == NO_ID)
        return;
    tallies[id].total += owed;
    tallies[id].stamp = 0;
}

static void find_calls(struct graph_builder *builder, struct ids frames, size_t shared)
{
    const struct slice *slice = builder->graph->slice;
    const uint32_t *nodes = builder->nodes.items;
    const bool *wanted = builder->wanted;
    array_resize(&builder->edges, frames.count);
    array_resize(&builder->calls, frames.count);
    struct path_call *next = builder->calls.items;
    builder->edges.items[0] = NO_ID;
    for (uint32_t depth = (uint32_t)MAX(shared, 1); depth < frames.count; depth++) {
        uint32_t caller = nodes[depth - 1], callee = nodes[depth];
        builder->edges.items[depth] = NO_ID;
        *next = (struct path_call){caller, callee, depth};
        if (caller != callee ||
            !slice_is_same_call(slice, frames.items[depth], frames.items[depth - 1]))
            next += !wanted || (wanted[caller] | wanted[callee]);
    }
    builder->calls.count = (size_t)(next - builder->calls.items);
}

/* In three steps, so that a stack waits for memory three times, and not three times a frame. */
static void add_edges(struct graph_builder *builder, struct ids frames, size_t shared,
                      const double amounts[2])
{
    struct graph *graph = builder->graph;
    find_calls(builder, frames, shared);
    uint32_t *path = builder->edges.items;
    array_each (call, &builder->calls)
        map_prefetch(&builder->edge_ids, map_pair(call->caller, call->callee));
    array_each (call, &builder->calls) {
        uint32_t id = map_get(&builder->edge_ids, map_pair(call->caller, call->callee));
        if (id == NO_ID) {
            id = (uint32_t)graph->edges.count;
            builder_edge(builder, call->caller, call->callee);
        }
        path[call->depth] = id;
        __builtin_prefetch(&builder->edge_tallies.items[id]);
    }
    array_each (call, &builder->calls) {
        struct tally *tally = &builder->edge_tallies.items[path[call->depth]];
        add_once(tally, builder->path_number, amounts);
        tally->is_real_call |= !graph->slice->view->is_inlined[frames.items[call->depth]];
    }
}

/* Holds exactly the first `count` frames of the current path. */
static void hold_frames(struct graph_builder *builder, size_t count)
{
    double owed = 0;
    while (builder->held.count > count) {
        struct held_frame frame = builder->held.items[--builder->held.count];
        owed += frame.owed;
        let_go(builder->tallies, frame.node, owed);
        let_go(builder->edge_tallies.items, frame.edge, owed);
    }
    for (size_t depth = builder->held.count; depth < count; depth++) {
        uint32_t edge = builder->wants_edges ? builder->edges.items[depth] : NO_ID;
        array_push(&builder->held,
                   (struct held_frame){hold(builder->tallies, builder->nodes.items[depth]),
                                       hold(builder->edge_tallies.items, edge)});
    }
    if (count)
        array_last(&builder->held).owed += owed;
}

void builder_add_path(struct graph_builder *builder, struct ids frames, size_t shared, double value)
{
    hold_frames(builder, shared);
    if (shared)
        array_last(&builder->held).owed += value;

    const uint32_t *node_of_frame = builder->graph->slice->nodes->of_frame;
    struct tally *tallies = builder->tallies;
    uint32_t number = ++builder->path_number;
    array_resize(&builder->nodes, frames.count);
    uint32_t *nodes = builder->nodes.items;
    const double amounts[] = {value, 0};
    for (size_t depth = shared; depth < frames.count; depth++) {
        nodes[depth] = node_of_frame[frames.items[depth]];
        add_once(&tallies[nodes[depth]], number, amounts);
    }
    if (builder->wants_edges)
        add_edges(builder, frames, shared, amounts);
}

void builder_flush(struct graph_builder *builder)
{
    hold_frames(builder, 0);
    for (size_t node = 0; node < builder->graph->slice->nodes->count; node++) {
        builder->graph->costs[node].total += builder->tallies[node].total;
        builder->tallies[node].total = 0;
    }
    for (size_t id = 0; id < builder->edge_tallies.count; id++) {
        struct tally *tally = &builder->edge_tallies.items[id];
        builder->graph->edges.items[id].cost += tally->total;
        builder->graph->edges.items[id].inlined &= !tally->is_real_call;
        tally->total = 0;
    }
}
