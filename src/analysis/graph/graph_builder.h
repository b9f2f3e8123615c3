/* What graph.c and graph_arcs.c share while they fill a Graph. */
#pragma once

#include "analysis/graph/graph_tables.h"

/* Kept apart from `struct cost` and `struct edge`, so that the hottest loops stay in the cache. */
struct tally {
    double total;
    uint32_t stamp;
    bool is_real_call; /* of an edge: not inlined, at least once */
};

struct path_call {
    uint32_t caller, callee; /* nodes */
    uint32_t depth;          /* the callee's */
};

/* A frame that later paths have shared. Their values are added to it once it is let go. */
struct held_frame {
    uint32_t node, edge; /* NO_ID if there is none, or it is held nearer the root */
    double owed;         /* to it and to all nearer the root */
};

struct graph_builder {
    struct graph *graph;
    bool wants_edges;
    const bool *wanted; /* by node: whose edges are wanted; NULL for all */
    struct map edge_ids;
    /* A node or edge has been counted for the current path if its stamp is at least its number. */
    uint32_t path_number;
    struct tally *tallies; /* by node */
    ARRAY(struct tally) edge_tallies;

    id_array nodes, edges; /* of the current path, by depth; NO_ID where no edge leads */
    ARRAY(struct held_frame) held;
    ARRAY(struct path_call) calls;
};

/*
 * Adds `value` to the total of each node and edge along some frames, root first, once each. The
 * first `shared` of them are as in the path before.
 */
void builder_add_path(struct graph_builder *builder, struct ids frames, size_t shared,
                      double value);
/* Moves the totals of the paths so far into the graph. */
void builder_flush(struct graph_builder *builder);
/* Valid until the next edge is made. */
struct edge *builder_edge(struct graph_builder *builder, uint32_t caller, uint32_t callee);
