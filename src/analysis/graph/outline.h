/*
 * The part of a Graph that fits in a picture. It keeps the roots and the nodes where cost is spent,
 * divides or joins; a function that only passes its cost on is the first to go. Where a path leads
 * through nodes that were left out, a bridge joins its ends.
 */
#pragma once

#include "analysis/graph/graph.h"

struct outline_limits {
    size_t nodes; /* 0 for no limit */
    /* Shares of what the filters keep, below which a node or an edge is left out. */
    double node_fraction, edge_fraction;
};

struct link {
    struct edge edge;
    bool is_bridge;
};

struct outline {
    id_array nodes;           /* costliest first */
    ARRAY(struct link) links; /* the same */
    uint32_t *cycles;         /* by node of the slice: from 1, or 0 for none */
    size_t present_count;     /* of the nodes before pruning */
    double whole;             /* the size of what the filters keep */
};

/* A graph with no more edges than an outline within these limits needs. */
void graph_init_for_outline(struct graph *graph, const struct slice *slice,
                            const struct outline_limits *limits);
/* The graph must have edges. */
void outline_init(struct outline *outline, const struct graph *graph,
                  const struct outline_limits *limits);
void outline_deinit(struct outline *outline);
