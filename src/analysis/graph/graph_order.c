/* The orders in which reports list a Graph's nodes. */
#include <math.h>

#include "analysis/graph/graph.h"
#include "base/sort.h"

static int compare_strings(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

int node_compare(const struct view *view, uint32_t a, uint32_t b)
{
    const struct node *left = &view->nodes.items[a];
    const struct node *right = &view->nodes.items[b];
    int order = compare_strings(left->name, right->name);
    if (!order)
        order = compare_strings(left->module, right->module);
    if (!order)
        order = compare_strings(left->file, right->file);
    return order ? order : COMPARE(left->line, right->line);
}

struct sorting {
    const struct graph *graph;
    enum sort_order order;
};

static int by_cost(const void *context, uint32_t a, uint32_t b)
{
    const struct sorting *sorting = context;
    const struct cost *left = &sorting->graph->costs[a];
    const struct cost *right = &sorting->graph->costs[b];
    int by_total = COMPARE(fabs(right->total), fabs(left->total));
    int by_calls = COMPARE(right->calls, left->calls);
    int order = 0;
    if (sorting->order == SORT_NAME)
        order = node_compare(sorting->graph->view, a, b);
    else if (sorting->order == SORT_CALLS)
        order = by_calls;
    else if (sorting->order == SORT_TOTAL)
        order = by_total;
    if (!order)
        order = COMPARE(fabs(right->self), fabs(left->self));
    if (!order)
        order = by_total ? by_total : by_calls;
    return order ? order : node_compare(sorting->graph->view, a, b);
}

void graph_sort(const struct graph *graph, enum sort_order order, id_array *nodes)
{
    nodes->count = 0;
    for (uint32_t node = 0; node < graph->view->nodes.count; node++)
        if (graph->costs[node].present)
            array_push(nodes, node);
    sort_ids(nodes->items, nodes->count, by_cost, &(struct sorting){graph, order});
}
