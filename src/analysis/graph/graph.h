/*
 * The Graph: what each node of a slice cost, and the calls between nodes. Stacks, costed arcs and
 * counted arcs all become this, and tables, listings, diffs and drawings read only this.
 */
#pragma once

#include "analysis/graph/graph_tables.h"

enum graph_parts { GRAPH_NODES, GRAPH_NODES_AND_EDGES };

void graph_init(struct graph *graph, const struct slice *slice, enum graph_parts parts);
/* With only the edges into and out of the nodes marked in `wanted`, which is much quicker. */
void graph_init_around(struct graph *graph, const struct slice *slice, const bool *wanted);
void graph_deinit(struct graph *graph);

/* Calls inside a cycle have a count but no cost of their own. */
bool graph_edge_has_cost(const struct graph *graph, const struct edge *edge);
/* What the costs of a node's callers, or callees, are shares of. Callers enter a whole cycle. */
double graph_whole_of_edges(const struct graph *graph, uint32_t node, bool of_callers);

enum sort_order { SORT_DEFAULT, SORT_SELF, SORT_TOTAL, SORT_CALLS, SORT_NAME };

/* Fills `nodes` with those present. Every tie is broken, so the inputs' order does not show. */
void graph_sort(const struct graph *graph, enum sort_order order, id_array *nodes);
/* By name, module, file and line. */
int node_compare(const struct slice *slice, uint32_t a, uint32_t b);
