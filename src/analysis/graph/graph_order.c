/* The orders in which reports list a Graph's nodes. */
#include <math.h>

#include "analysis/graph/graph.h"
#include "base/containers/sort.h"

static int compare_strings(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

int node_compare(const struct slice *slice, uint32_t a, uint32_t b)
{
    const struct node *left = &slice->nodes->items[a];
    const struct node *right = &slice->nodes->items[b];
    int order = compare_strings(left->name, right->name);
    if (!order)
        order = compare_strings(left->module, right->module);
    if (!order)
        order = compare_strings(left->file, right->file);
    return order ? order : COMPARE(left->line, right->line);
}

struct node_sorting {
    const struct graph *graph;
    enum sort_order order;
};

static int by_calls(const struct cost *left, const struct cost *right)
{
    return COMPARE(fabsl(right->calls), fabsl(left->calls));
}

static int by_cost(const void *context, uint32_t a, uint32_t b)
{
    const struct node_sorting *sorting = context;
    const struct cost *left = &sorting->graph->costs[a];
    const struct cost *right = &sorting->graph->costs[b];
    int by_total = COMPARE(fabs(right->total), fabs(left->total));
    int order = 0;
    if (sorting->order == SORT_NAME)
        order = node_compare(sorting->graph->slice, a, b);
    else if (sorting->order == SORT_CALLS)
        order = by_calls(left, right);
    else if (sorting->order == SORT_TOTAL)
        order = by_total;
    if (!order)
        order = COMPARE(fabs(right->self), fabs(left->self));
    if (!order)
        order = by_total ? by_total : by_calls(left, right);
    return order ? order : node_compare(sorting->graph->slice, a, b);
}

void graph_sort(const struct graph *graph, enum sort_order order, id_array *nodes)
{
    nodes->count = 0;
    for (uint32_t node = 0; node < graph->slice->nodes->count; node++)
        if (graph->costs[node].present)
            array_push(nodes, node);
    sort_ids(nodes->items, nodes->count, by_cost, &(struct node_sorting){graph, order});
}
