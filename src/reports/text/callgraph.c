#include "reports/text/callgraph.h"

#include "base/containers/sort.h"
#include "base/escape.h"
#include "reports/matching.h"
#include "reports/records.h"
#include "reports/short_names.h"
#include "reports/style.h"

enum { TEXT_ENTRIES = 20, TEXT_NEIGHBOURS = 12 };
enum { MIN_VALUE_WIDTH = 11, PERCENT_WIDTH = 7, MIN_CALLS_WIDTH = 14 };
static const char outside[] = "[outside]";

enum direction { CALLERS, CALLEES };

static struct ids edges_of(const struct graph *graph, uint32_t node, enum direction side)
{
    return groups_get(side == CALLERS ? &graph->edges_in : &graph->edges_out, node);
}

static uint32_t far_end(const struct edge *edge, enum direction side)
{
    return side == CALLERS ? edge->caller : edge->callee;
}

struct graph_listing {
    const struct report *report;
    const struct graph *graph;
    struct short_names names;
    size_t neighbour_limit;
    int value_width, calls_width;
    struct buffer *out;
};

static struct cost cycle_cost(const struct cycle *cycle)
{
    return (struct cost){.self = cycle->self,
                         .total = cycle->total,
                         .calls = cycle->calls,
                         .recursive_calls = cycle->internal_calls,
                         .has_calls = true};
}

static void write_name(const struct graph_listing *listing, uint32_t node, enum style style)
{
    const struct report_options *options = listing->report->options;
    style_cell(listing->out, options, style, node == NO_ID ? outside : listing->names.of_node[node],
               0);
    if (node != NO_ID && listing->graph->costs[node].cycle)
        buffer_printf(listing->out, " <cycle %u>", listing->graph->costs[node].cycle);
}

static void write_edge(const struct graph_listing *listing, const struct edge *edge,
                       enum direction side, double whole)
{
    const struct report *report = listing->report;
    struct buffer *out = listing->out;
    bool costed = graph_edge_has_cost(listing->graph, edge);
    buffer_repeat(out, ' ', listing->value_width);
    style_cell(out, report->options, STYLE_PLAIN,
               costed ? report_quantity(report, edge->cost).text : "", listing->value_width);
    style_cell(out, report->options, STYLE_DIM,
               costed && whole != 0 && !report->slice->view->options.mean
                   ? percent_format(edge->cost, whole).text
                   : "",
               PERCENT_WIDTH);
    struct cost calls = {.calls = edge->calls, .has_calls = edge->has_calls};
    style_cell(out, report->options, STYLE_PLAIN, calls_format(&calls).text, listing->calls_width);
    style_cell(out, report->options, STYLE_DIM, side == CALLERS ? "    ← " : "    → ", 0);
    write_name(listing, far_end(edge, side), STYLE_PLAIN);
    if (edge->inlined)
        style_cell(out, report->options, STYLE_DIM, " (inlined)", 0);
    buffer_putc(out, '\n');
}

static void write_neighbours(const struct graph_listing *listing, uint32_t node,
                             enum direction side)
{
    const struct graph *graph = listing->graph;
    struct ids edges = edges_of(graph, node, side);
    size_t shown = MIN(edges.count, listing->neighbour_limit);
    double whole = graph_whole_of_edges(graph, node, side == CALLERS);
    for (size_t i = 0; i < shown; i++)
        write_edge(listing, &graph->edges.items[edges.items[i]], side, whole);
    if (shown < edges.count) {
        buffer_repeat(listing->out, ' ',
                      2 * listing->value_width + PERCENT_WIDTH + listing->calls_width);
        buffer_printf(listing->out, "    … %zu more %s\n", edges.count - shown,
                      side == CALLERS ? "callers" : "callees");
    }
}

static void write_costs(const struct graph_listing *listing, const struct cost *cost)
{
    const struct report *report = listing->report;
    struct buffer *out = listing->out;
    style_cell(out, report->options, STYLE_BOLD, report_quantity(report, cost->self).text,
               listing->value_width);
    style_cell(out, report->options, STYLE_BOLD, report_quantity(report, cost->total).text,
               listing->value_width);
    style_cell(out, report->options, STYLE_BOLD,
               percent_format(cost->total, report_whole(report)).text, PERCENT_WIDTH);
    style_cell(out, report->options, STYLE_BOLD, calls_format(cost).text, listing->calls_width);
    buffer_puts(out, "  ");
}

static void write_cycles(const struct graph_listing *listing, struct ids entries)
{
    const struct graph *graph = listing->graph;
    AUTO_FREE bool *is_listed = allocate_zeroed(graph->cycles.count + 1, sizeof *is_listed);
    for (size_t i = 0; i < entries.count; i++)
        is_listed[graph->costs[entries.items[i]].cycle] = true;
    for (size_t number = 1; number <= graph->cycles.count; number++) {
        if (!is_listed[number])
            continue;
        buffer_putc(listing->out, '\n');
        struct cost cost = cycle_cost(&graph->cycles.items[number - 1]);
        write_costs(listing, &cost);
        buffer_printf(listing->out, "<cycle %zu as a whole>\n", number);
    }
}

static void make_room(struct graph_listing *listing, struct cost cost)
{
    const struct report *report = listing->report;
    listing->value_width = column_width(listing->value_width, report_quantity(report, cost.self));
    listing->value_width = column_width(listing->value_width, report_quantity(report, cost.total));
    if (cost.has_calls)
        listing->calls_width = column_width(listing->calls_width, calls_format(&cost));
}

/* Fits the columns to the rows that will be written, and the names to what is left. */
static void plan_layout(struct graph_listing *listing, struct ids entries)
{
    const struct graph *graph = listing->graph;
    AUTO_FREE id_array nodes = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const struct cost *cost = &graph->costs[entries.items[i]];
        array_push(&nodes, entries.items[i]);
        make_room(listing, *cost);
        if (cost->cycle)
            make_room(listing, cycle_cost(&graph->cycles.items[cost->cycle - 1]));
        for (enum direction side = CALLERS; side <= CALLEES; side++) {
            struct ids edges = edges_of(graph, entries.items[i], side);
            struct cost widest = {0};
            for (size_t k = 0; k < MIN(edges.count, listing->neighbour_limit); k++) {
                const struct edge *edge = &graph->edges.items[edges.items[k]];
                widest.total = k ? widest.total : edge->cost; /* the costliest comes first */
                widest.calls =
                    fabsl(edge->calls) > fabsl(widest.calls) ? edge->calls : widest.calls;
                widest.has_calls |= edge->has_calls;
                if (far_end(edge, side) != NO_ID)
                    array_push(&nodes, far_end(edge, side));
            }
            make_room(listing, widest);
        }
    }
    int cells = 2 * listing->value_width + PERCENT_WIDTH + listing->calls_width;
    size_t used = (size_t)cells + strlen("    >  (inlined)");
    short_names_init(&listing->names, graph->slice, IDS_OF(&nodes),
                     columns_left(listing->report->options, used));
}

static void write_text(struct buffer *out, const struct report *report, const struct graph *graph,
                       struct ids entries, size_t available)
{
    const struct report_options *options = report->options;
    bool is_brief = options->rows == DEFAULT_ROWS && !options->pattern;
    struct graph_listing listing = {.report = report,
                                    .graph = graph,
                                    .neighbour_limit = is_brief ? TEXT_NEIGHBOURS : SIZE_MAX,
                                    .value_width = MIN_VALUE_WIDTH,
                                    .calls_width =
                                        report->slice->profile->arcs.count ? MIN_CALLS_WIDTH : 0,
                                    .out = out};
    plan_layout(&listing, entries);
    style_heading(out, report);
    style_begin(out, options, STYLE_DIM);
    buffer_printf(out, "%*s%*s%*s%*s  %s, ← callers, → callees", listing.value_width, "self",
                  listing.value_width, total_name(report->slice), PERCENT_WIDTH, "%",
                  listing.calls_width, listing.calls_width ? "calls" : "",
                  granularity_name(report->slice->nodes->granularity));
    style_end(out, options, STYLE_DIM);
    buffer_putc(out, '\n');
    for (size_t i = 0; i < entries.count; i++) {
        buffer_putc(out, '\n');
        write_neighbours(&listing, entries.items[i], CALLERS);
        write_costs(&listing, &graph->costs[entries.items[i]]);
        write_name(&listing, entries.items[i], STYLE_BOLD);
        buffer_putc(out, '\n');
        write_neighbours(&listing, entries.items[i], CALLEES);
    }
    write_cycles(&listing, entries);
    if (entries.count < available)
        buffer_printf(out, "\n  … %zu more entries; -n 0 shows all\n", available - entries.count);
    short_names_deinit(&listing.names);
}

static const struct node *node_or_outside(const struct slice *slice, uint32_t node)
{
    static const struct node outside_node = {.name = outside};
    return node == NO_ID ? &outside_node : &slice->nodes->items[node];
}

static void yield_edge_cost(struct records *records, const struct edge *edge)
{
    records_value(records, "total", edge->cost);
    records_calls(records, "calls", edge->has_calls, edge->calls);
    records_flag(records, "inlined", edge->inlined);
}

static void yield_neighbours(struct records *records, const struct graph *graph, uint32_t node,
                             enum direction side)
{
    struct ids edges = edges_of(graph, node, side);
    records_inner_list(records, side == CALLERS ? "callers" : "callees", 4);
    for (size_t i = 0; i < edges.count; i++) {
        const struct edge *edge = &graph->edges.items[edges.items[i]];
        records_row(records);
        records_node(records, node_or_outside(graph->slice, far_end(edge, side)));
        yield_edge_cost(records, edge);
        records_close(records);
    }
    records_close(records);
}

static void yield_entries(struct records *records, const struct graph *graph, struct ids entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        records_row(records);
        records_node(records, &graph->slice->nodes->items[entries.items[i]]);
        records_cost(records, &graph->costs[entries.items[i]]);
        yield_neighbours(records, graph, entries.items[i], CALLERS);
        yield_neighbours(records, graph, entries.items[i], CALLEES);
        records_close(records);
    }
    records_close(records);
    records_list(records, "cycles");
    for (size_t i = 0; i < graph->cycles.count; i++) {
        struct cost cost = cycle_cost(&graph->cycles.items[i]);
        records_row(records);
        records_count(records, "cycle", true, i + 1);
        records_cost(records, &cost);
        records_close(records);
    }
}

/* A flat table has one row per edge that touches an entry. */
static void yield_edges(struct records *records, const struct graph *graph, struct ids entries)
{
    static const char *const keys[][3] = {{"caller", "caller_module", "caller_file"},
                                          {"callee", "callee_module", "callee_file"}};
    AUTO_FREE bool *written = allocate_zeroed(graph->edges.count, sizeof *written);
    for (size_t i = 0; i < 2 * entries.count; i++) {
        struct ids edges = edges_of(graph, entries.items[i / 2], i % 2 ? CALLEES : CALLERS);
        for (const uint32_t *id = edges.items; id < edges.items + edges.count; id++) {
            if (written[*id])
                continue;
            written[*id] = true;
            records_row(records);
            for (enum direction side = CALLERS; side <= CALLEES; side++) {
                const struct node *end =
                    node_or_outside(graph->slice, far_end(&graph->edges.items[*id], side));
                records_text(records, keys[side][0], end->name);
                records_text(records, keys[side][1], end->module);
                records_text(records, keys[side][2], end->file);
            }
            yield_edge_cost(records, &graph->edges.items[*id]);
            records_close(records);
        }
    }
}

static void write_records(struct buffer *out, const struct report *report,
                          const struct graph *graph, struct ids entries)
{
    struct records records;
    records_begin(
        &records, report, out,
        (struct records_layout){
            "caller,caller_module,caller_file,callee,callee_module,callee_file,total,calls"});
    records_list(&records, "rows");
    (records.is_flat ? yield_edges : yield_entries)(&records, graph, entries);
    records_end(&records);
}

/* Edges cost many times what nodes do, so a second pass finds only those that are shown. */
static void add_edges_around(struct graph *graph, struct ids entries)
{
    const struct slice *slice = graph->slice;
    AUTO_FREE bool *is_entry = allocate_zeroed(slice->nodes->count, sizeof *is_entry);
    for (size_t i = 0; i < entries.count; i++)
        is_entry[entries.items[i]] = true;
    graph_deinit(graph);
    graph_init_around(graph, slice, is_entry);
}

/* One pass is enough for a pattern that picks few nodes. Else `matches` stays empty. */
static void init_around_matches(struct graph *graph, const struct slice *slice, const char *pattern,
                                id_array *matches)
{
    *matches = (id_array){ids_in_order(slice->nodes->count), slice->nodes->count};
    error_destroy(keep_matching_nodes(slice, pattern, matches)); /* the caller meets it again */
    matches->count = matches->count <= TEXT_ENTRIES ? matches->count : 0;
    graph->slice = slice;
    if (matches->count)
        add_edges_around(graph, IDS_OF(matches));
}

static bool are_among(struct ids entries, const id_array *matches)
{
    size_t found = 0;
    array_each (match, matches)
        for (size_t i = 0; i < entries.count; i++)
            found += entries.items[i] == *match;
    return found == entries.count;
}

struct error *report_callgraph(const struct report *report, struct buffer *out)
{
    const struct report_options *options = report->options;
    bool shows_all =
        !options->pattern && report_row_count(options, report->slice->nodes->count, TEXT_ENTRIES) ==
                                 report->slice->nodes->count;
    AUTO(graph_deinit) struct graph graph = {0};
    AUTO_FREE id_array matches = {0};
    if (options->pattern)
        init_around_matches(&graph, report->slice, options->pattern, &matches);
    if (!matches.count)
        graph_init(&graph, report->slice, shows_all ? GRAPH_NODES_AND_EDGES : GRAPH_NODES);
    AUTO_FREE id_array all = {0};
    graph_sort(&graph, options->sort == SORT_DEFAULT ? SORT_TOTAL : options->sort, &all);
    if (options->pattern) {
        TRY(keep_matching_nodes(report->slice, options->pattern, &all));
        if (!all.count)
            return error_create("nothing in the profile matches '%s'", options->pattern);
    }
    struct ids entries = {all.items, report_row_count(options, all.count, TEXT_ENTRIES)};
    if (!shows_all && !(matches.count && are_among(entries, &matches)))
        add_edges_around(&graph, entries);

    if (wants_records(options))
        write_records(out, report, &graph, entries);
    else
        write_text(out, report, &graph, entries, all.count);
    return NULL;
}
