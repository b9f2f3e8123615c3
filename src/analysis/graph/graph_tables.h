/* What a Graph (graph.h) holds. */
#pragma once

#include "analysis/view/slice.h"

struct cost {
    double self;
    double total;   /* with callees; a recursive stack counts once */
    double samples; /* behind `self`; 0 if the profile does not say */
    call_sum calls; /* from other functions */
    call_sum recursive_calls;
    uint32_t cycle; /* from 1; 0 for none. Only arcs have cycles. */
    bool has_calls; /* else the count is unknown, which is not 0 */
    bool present;   /* it has a cost or calls in this slice */
};

struct edge {
    uint32_t caller, callee; /* the caller is NO_ID for calls from outside the profiled code */
    double cost;
    call_sum calls;
    bool has_calls;
    bool inlined; /* every time */
};

/* Mutually recursive functions, taken as a whole. */
struct cycle {
    double self, total;
    call_sum calls, internal_calls;
};

struct graph {
    const struct slice *slice;
    struct cost *costs;         /* by node */
    double shown;               /* the sum of self values, after filtering */
    ARRAY(struct cycle) cycles; /* cycle N is item N - 1 */

    ARRAY(struct edge) edges;
    struct groups edges_in, edges_out; /* by node, costliest first */
};
