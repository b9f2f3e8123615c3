/*
 * The Graph: what each node of a view cost, and the calls between nodes. Stacks, costed arcs and
 * counted arcs all become this, and tables, listings, diffs and drawings read only this.
 */
#pragma once

#include "analysis/view/view.h"

struct cost {
    double self;
    double total;   /* with callees; a recursive stack counts once */
    double samples; /* behind `self`; 0 if the profile does not say */
    uint64_t calls; /* from other functions */
    uint64_t recursive_calls;
    uint32_t cycle; /* from 1; 0 for none. Only arcs have cycles. */
    bool has_calls; /* else the count is unknown, which is not 0 */
    bool present;   /* it has a cost or calls in this view */
};

struct edge {
    uint32_t caller, callee; /* the caller is NO_ID for calls from outside the profiled code */
    double cost;
    uint64_t calls;
    bool has_calls;
    bool inlined; /* every time */
};

/* Mutually recursive functions, taken as a whole. */
struct cycle {
    double self, total;
    uint64_t calls, internal_calls;
};

enum graph_parts { GRAPH_NODES, GRAPH_NODES_AND_EDGES };

struct graph {
    const struct view *view;
    struct cost *costs;         /* by node */
    double shown;               /* the sum of self values, after filtering */
    ARRAY(struct cycle) cycles; /* cycle N is item N - 1 */

    ARRAY(struct edge) edges;
    struct groups edges_in, edges_out; /* by node, costliest first */
};

void graph_init(struct graph *graph, const struct view *view, enum graph_parts parts);
/* With only the edges into and out of the nodes marked in `wanted`, which is much quicker. */
void graph_init_around(struct graph *graph, const struct view *view, const bool *wanted);
void graph_deinit(struct graph *graph);

enum sort_order { SORT_DEFAULT, SORT_SELF, SORT_TOTAL, SORT_CALLS, SORT_NAME };

/* Fills `nodes` with those present. Every tie is broken, so the inputs' order does not show. */
void graph_sort(const struct graph *graph, enum sort_order order, id_array *nodes);
/* By name, module, file and line. */
int node_compare(const struct view *view, uint32_t a, uint32_t b);
