/* What graph.c and graph_arcs.c share while they fill a Graph. */
#pragma once

#include "analysis/graph/graph_tables.h"

/* Kept apart from `struct cost`, so that the hottest loop stays within the cache. */
struct tally {
    double total;
    uint32_t stamp;
};

struct path_call {
    uint32_t caller, callee; /* nodes */
    uint32_t callee_frame, edge;
};

struct graph_builder {
    struct graph *graph;
    bool wants_edges;
    const bool *wanted; /* by node: whose edges are wanted; NULL for all */
    struct map edge_ids;
    /* A node or edge has been counted for the current stack if its stamp is the stack's number. */
    uint32_t stack_number;
    struct tally *tallies; /* by node */
    id_array edge_stamps;
    ARRAY(struct path_call) calls; /* of the current stack */
};

/* Adds `value` to the total of each node and edge along some frames, leaf first, once each. */
void builder_add_path(struct graph_builder *builder, const id_array *frames, double value);
/* Moves the totals of the paths so far into the graph. */
void builder_flush(struct graph_builder *builder);
/* Valid until the next edge is made. */
struct edge *builder_edge(struct graph_builder *builder, uint32_t caller, uint32_t callee);
