/* The exact costs of functions and calls, which the page shows until the reader filters it. */
#include <math.h>

#include "analysis/compare/sides.h"
#include "base/escape.h"
#include "reports/page/sections.h"

/* Among all metrics. Each function's list of callers and of callees is cut to fit. */
enum { MAX_PAGE_EDGES = 100000 };
/* The first ones, and the one that the page opens with. Each takes a run of Graphviz. */
enum { MAX_DRAWN_METRICS = 4 };

/* By node, the self cost of the earlier side of a comparison. */
static double *self_before(const struct slice *slice)
{
    double *before = allocate_zeroed(slice->nodes->count, sizeof *before);
    if (!slice_is_change(slice))
        return before;
    for (struct stack_walk walk = {.slice = slice}; stack_walk_next(&walk);)
        before[slice->nodes->of_frame[walk.frames.items[0]]] += MAX(-walk.value, 0);
    return before;
}

static void write_nodes(struct buffer *out, struct page *page, const struct graph *graph)
{
    const struct slice *slice = graph->slice;
    AUTO_FREE double *before = self_before(slice);
    buffer_puts(out, ",\n\"costs\":[");
    size_t count = 0;
    for (uint32_t node = 0; node < slice->nodes->count; node++) {
        const struct cost *cost = &graph->costs[node];
        if (!cost->present && before[node] == 0)
            continue;
        double share = (fabs(cost->total) + 4 * (fabs(cost->self) + before[node])) / slice->scale;
        page->importance[node] = MAX(page->importance[node], slice->scale > 0 ? share : 0);
        page_comma(out, count++);
        buffer_putc(out, '[');
        page_id(out, node);
        page_pair(out, cost->self, cost->total);
        if (before[node] != 0 || cost->has_calls)
            page_pair(out, before[node], cost->has_calls ? (double)cost->calls : -1);
        if (cost->recursive_calls || cost->cycle)
            page_pair(out, (double)cost->recursive_calls, cost->cycle);
        buffer_putc(out, ']');
    }
    buffer_putc(out, ']');
}

/* Takes each node's costliest caller and callee, then its second, and so on while there is room. */
static bool *choose_edges(const struct graph *graph, size_t room)
{
    bool *chosen = allocate_zeroed(graph->edges.count, sizeof *chosen);
    AUTO_FREE id_array nodes = {0};
    graph_sort(graph, SORT_TOTAL, &nodes);
    for (size_t rank = 0; nodes.count; rank++) {
        size_t unfinished = 0;
        for (size_t i = 0; i < nodes.count && room; i++) {
            struct ids sides[] = {groups_get(&graph->edges_in, nodes.items[i]),
                                  groups_get(&graph->edges_out, nodes.items[i])};
            for (const struct ids *side = sides; side < sides + COUNT_OF(sides); side++)
                if (room && rank < side->count && !chosen[side->items[rank]]) {
                    chosen[side->items[rank]] = true;
                    room--;
                }
            if (rank + 1 < MAX(sides[0].count, sides[1].count))
                nodes.items[unfinished++] = nodes.items[i];
        }
        nodes.count = unfinished;
    }
    return chosen;
}

static void write_edges(struct buffer *out, const struct page *page, const struct graph *graph)
{
    size_t room = MAX_PAGE_EDGES / page->metric_count;
    AUTO_FREE bool *chosen = graph->edges.count > room ? choose_edges(graph, room) : NULL;
    buffer_printf(out, ",\n\"allEdges\":%s,\"edges\":[", chosen ? "false" : "true");
    size_t count = 0;
    for (size_t id = 0; id < graph->edges.count; id++) {
        const struct edge *edge = &graph->edges.items[id];
        if (edge->caller == NO_ID || (chosen && !chosen[id]))
            continue;
        page_comma(out, count++);
        buffer_putc(out, '[');
        page_id(out, edge->caller);
        page_pair(out, edge->callee, edge->cost);
        if (edge->has_calls)
            buffer_printf(out, ",%.0f", (double)edge->calls);
        buffer_putc(out, ']');
    }
    buffer_putc(out, ']');
}

static void write_drawing(struct buffer *out, const struct page *page, const struct graph *graph)
{
    struct report report = *page->report;
    report.slice = graph->slice;
    AUTO(buffer_deinit) struct buffer picture = {0};
    bool wanted =
        report.slice->metric < MAX_DRAWN_METRICS || report.slice->metric == page->slice.metric;
    struct error *error = wanted ? page->parts->draw_graph(&report, graph, &picture) : NULL;
    if (error)
        warnings_note(report.warnings, "the report lacks the call graph: %s", error->message);
    json_string(out, "graph", error ? NULL : strstr(buffer_string(&picture), "<svg"));
    error_destroy(error);
}

static void update_graph(struct graph *graph, const struct slice *slice, double factor)
{
    if (factor == 0 || !graph->costs) {
        graph_deinit(graph);
        graph_init(graph, slice, GRAPH_NODES_AND_EDGES);
        return;
    }
    graph->slice = slice;
    graph->shown *= factor;
    for (struct cost *cost = graph->costs; cost < graph->costs + slice->nodes->count; cost++) {
        cost->self *= factor;
        cost->total *= factor;
    }
    array_each (edge, &graph->edges)
        edge->cost *= factor;
}

void write_page_costs(struct buffer *out, struct page *page)
{
    buffer_puts(out, ",\n\"metrics\":[");
    AUTO(graph_deinit) struct graph graph = {0};
    for (uint32_t metric = 0; metric < page->metric_count; metric++) {
        AUTO(slice_deinit) struct slice slice;
        page_slice_init(&slice, page, metric, SIDES_APART);
        double factor = factor_from_previous(page, metric);
        update_graph(&graph, &slice, factor);
        page_comma(out, metric);
        buffer_puts(out, "{\"name\":");
        escape_json(out, slice_metric(&slice)->name);
        json_string(out, "unit", unit_exported_name(slice_metric(&slice)->unit));
        json_number(out, "total", slice.total);
        json_number(out, "scale", slice.scale);
        json_number(out, "whole", slice.whole);
        uint32_t counter = profile_sample_metric(slice.profile, metric);
        json_number(out, "counter", counter == NO_ID ? -1.0 : counter);
        json_number(out, "factor", factor);
        write_drawing(out, page, &graph);
        write_nodes(out, page, &graph);
        if (factor == 0)
            write_edges(out, page, &graph);
        buffer_putc(out, '}');
    }
    buffer_putc(out, ']');
}
