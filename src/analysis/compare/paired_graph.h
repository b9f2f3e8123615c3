/* The call graphs of both sides of a comparison, laid over each other. Values are means per run. */
#pragma once

#include "analysis/compare/runs.h"

/* A value on each side. */
struct pair {
    double old, new;
};

struct paired_node {
    struct pair self, total;
    struct pair calls; /* from other nodes */
    /* Its costliest caller of those nearer a root, which makes a tree; NO_ID for a root. */
    uint32_t parent;
    uint32_t depth; /* the fewest calls from a root */
};

struct paired_edge {
    uint32_t caller, callee;
    struct pair cost, calls;
};

/* A zeroed one is empty. */
struct paired_graph {
    const struct slice *slice;
    bool has_calls;            /* both sides count them */
    double whole;              /* the larger side's total */
    double variance_per_value; /* of a difference, from sampling alone; 0 for exact counts */
    struct paired_node *nodes; /* by the slice's node */
    id_array top_down;         /* all nodes, each after its parent */
    ARRAY(struct paired_edge) edges;
    struct groups edges_in; /* by callee */
};

void paired_graph_init(struct paired_graph *graph, const struct run_table *table, size_t old_runs);
/* A copy in which each node is part of `same_as[node]`, with new costs multiplied by `speed`. */
void paired_graph_init_joined(struct paired_graph *graph, const struct paired_graph *from,
                              const uint32_t *same_as, double speed);
void paired_graph_deinit(struct paired_graph *graph);

static inline double growth_of(struct pair pair)
{
    return pair.new - pair.old;
}

static inline bool is_new(struct pair pair)
{
    return pair.old == 0 && pair.new != 0;
}

static inline bool is_gone(struct pair pair)
{
    return pair.old != 0 && pair.new == 0;
}

/* A standard error for the change of a cost, from sampling alone. */
double paired_noise(const struct paired_graph *graph, struct pair cost);
