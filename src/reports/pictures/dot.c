#include "reports/pictures/dot.h"

#include <math.h>

#include "analysis/compare/sides.h"
#include "base/containers/sort.h"
#include "base/escape.h"
#include "reports/abridge.h"
#include "reports/short_names.h"
#include "reports/style.h"
#include "reports/web_files.h"

enum { NAME_WIDTH = 64, LINE_WIDTH = 22 };

/*
 * The bytes of one text that go into a label. Graphviz refuses a quoted string of over 16,384 bytes
 * and a box over 65,535 points wide, and an escape can take five bytes for one.
 */
enum { LONGEST_DOT_TEXT = 400 };

struct graph_drawing {
    const struct report *report;
    const struct graph *graph;
    struct outline outline;
    struct short_names names;
    bool is_bare;
    double largest_self, largest_total;
};

void write_dot_text(struct buffer *out, const char *text)
{
    AUTO_FREE char *start = abridged(text, LONGEST_DOT_TEXT);
    escape_dot(out, start);
}

/* How strongly to draw a cost, from 0 to 1. The root keeps small costs apart from none. */
static double strength(double value, double largest)
{
    return largest > 0 ? sqrt(MIN(fabs(value) / largest, 1)) : 0;
}

static void write_blend(struct buffer *out, const char *attribute, uint32_t from, uint32_t to,
                        double amount)
{
    buffer_printf(out, " %s=\"#", attribute);
    for (int shift = 16; shift >= 0; shift -= 8)
        buffer_printf(out, "%02lx",
                      lround((from >> shift & 255) * (1 - amount) + (to >> shift & 255) * amount));
    buffer_putc(out, '"');
}

/* Grey for nothing, then orange for a cost and blue for a saving. */
static void write_line_color(struct buffer *out, const struct graph_drawing *self, double value)
{
    write_blend(out, "color", 0xaab1bc, value < 0 ? 0x2b74c9 : 0xd9601f,
                strength(value, self->largest_total));
}

/* The last place in `line`, a start of `name`, that follows one of `marks`; 0 if none is far in. */
static size_t break_after(struct text name, struct text line, const char *marks)
{
    for (size_t end = line.length; end > LINE_WIDTH / 3; end--)
        if (strchr(marks, name.data[end - 1]) && name.data[end] != ':' && name.data[end] != ')')
            return end;
    return 0;
}

/* Long names are broken, between words if they can be, so that boxes stay compact. */
static void write_name(struct buffer *out, const char *name)
{
    for (struct text rest = text_of(name); rest.length;) {
        struct text line = display_prefix(rest, LINE_WIDTH);
        size_t end = break_after(rest, line, ":./ ,(<");
        end = end ? end : break_after(rest, line, "_");
        if (display_width(rest) <= LINE_WIDTH + 4)
            line = rest;
        else if (end)
            line.length = end;
        AUTO_FREE char *piece = string_copy_n(line.data, line.length);
        escape_dot(out, piece);
        buffer_puts(out, "\\n");
        rest = text_after(rest, line.length);
    }
}

static void write_amount(struct buffer *out, const struct graph_drawing *self, double value)
{
    const struct report *report = self->report;
    buffer_puts(out, slice_is_change(report->slice) ? signed_quantity(report, value).text
                                                    : report_quantity(report, value).text);
}

static void write_costs(struct buffer *out, const struct graph_drawing *self,
                        const struct cost *cost)
{
    const struct slice *slice = self->report->slice;
    if (slice->basis == BASIS_ESTIMATED && cost->total != cost->self)
        buffer_putc(out, '~');
    write_amount(out, self, cost->total);
    if (report_whole(self->report) != 0)
        buffer_printf(out, " (%s)", percent_format(cost->total, slice->whole).text);
    if (self->is_bare || (cost->self != 0 && cost->self != cost->total)) {
        buffer_puts(out, "\\nself ");
        write_amount(out, self, cost->self);
    }
}

/* Graphviz reads the backslashes of a tooltip twice. */
static void write_tooltip(struct buffer *out, const char *name)
{
    AUTO(buffer_deinit) struct buffer shown = {0};
    AUTO(buffer_deinit) struct buffer escaped = {0};
    abridge_middle(&shown, name, LONGEST_DOT_TEXT * 4);
    escape_dot(&escaped, buffer_string(&shown));
    for (const char *at = buffer_string(&escaped); *at; at++) {
        if (starts_with(at, "\\\\")) {
            buffer_puts(out, "\\\\\\");
            at++;
        }
        buffer_putc(out, *at);
    }
}

/* The size of the text follows self cost and the colour follows the total. */
static void write_node(struct buffer *out, const struct graph_drawing *self, uint32_t node)
{
    const struct cost *cost = &self->graph->costs[node];
    buffer_printf(out, "  n%u [id=\"n%u\" label=\"", node, node);
    write_name(out, self->names.of_node[node]);
    write_costs(out, self, cost);
    bool is_change = self->report->slice->has_base;
    if (cost->has_calls && (!is_change || cost->calls != 0))
        buffer_printf(out, "\\n%s%s call%s", is_change && cost->calls > 0 ? "+" : "",
                      calls_format(cost).text,
                      fabsl(cost->calls) == 1 && !cost->recursive_calls ? "" : "s");
    buffer_puts(out, "\" tooltip=\"");
    write_tooltip(out, self->report->slice->nodes->items[node].name);
    buffer_printf(out, "\" fontsize=%.0f", 13 + 7 * strength(cost->self, self->largest_self));
    write_blend(out, "fillcolor", 0xf6f7f9, cost->total < 0 ? 0x82b7ec : 0xfbb071,
                strength(cost->total, self->largest_total));
    write_line_color(out, self, cost->total);
    buffer_puts(out, "];\n");
}

static int by_cycle(const void *context, uint32_t a, uint32_t b)
{
    const uint32_t *cycles = context;
    return COMPARE(cycles[a], cycles[b]);
}

static void write_nodes(struct buffer *out, struct graph_drawing *self)
{
    id_array *nodes = &self->outline.nodes;
    sort_ids(nodes->items, nodes->count, by_cycle, self->outline.cycles);
    uint32_t open = 0;
    array_each (node, nodes) {
        uint32_t cycle = self->outline.cycles[*node];
        if (cycle != open)
            buffer_printf(out,
                          "%s subgraph cluster_%u {\n  label=\"cycle %u\"; labeljust=l; "
                          "fontsize=11; style=\"rounded,dashed\"; color=\"#8d96a5\";\n",
                          open ? " }\n" : "", cycle, cycle);
        open = cycle;
        write_node(out, self, *node);
    }
    buffer_puts(out, open ? " }\n" : "");
}

static void write_link(struct buffer *out, const struct graph_drawing *self,
                       const struct link *link)
{
    const struct edge *edge = &link->edge;
    double weight = strength(edge->cost, self->largest_total);
    buffer_printf(out, "  n%u -> n%u [", edge->caller, edge->callee);
    if (self->is_bare)
        buffer_printf(out, "id=\"%c%u.%u\" ", link->is_bridge ? 'b' : 'e', edge->caller,
                      edge->callee);
    buffer_puts(out, "label=\" ");
    if (edge->cost != 0) {
        buffer_puts(out, self->report->slice->basis == BASIS_ESTIMATED && self->is_bare ? "~" : "");
        write_amount(out, self, edge->cost);
    }
    bool is_change = self->report->slice->has_base;
    if (edge->has_calls && (!is_change || edge->calls != 0))
        buffer_printf(out, "%s%s×", edge->cost != 0 ? "\\n " : "",
                      is_change ? signed_count((double)edge->calls).text
                                : quantity_format((double)edge->calls, UNIT_COUNT, NULL).text);
    buffer_printf(out, "%s\" penwidth=%.1f weight=%.0f", edge->inlined ? "\\n inlined" : "",
                  0.8 + 3.2 * weight * weight, 1 + 20 * weight);
    write_line_color(out, self, edge->cost);
    buffer_puts(out, link->is_bridge ? " style=dashed tooltip=\"through functions not shown\"];\n"
                                     : " tooltip=\" \"];\n");
}

static void write_heading(struct buffer *out, const struct graph_drawing *self)
{
    const struct slice *slice = self->report->slice;
    buffer_puts(out, "  labelloc=t; labeljust=l; fontsize=13; label=\"");
    write_dot_text(out, profile_title(slice->profile));
    buffer_printf(out, " · %s", slice->view->options.mean ? "mean " : "");
    write_dot_text(out, slice_metric(slice)->name);
    buffer_puts(out, " · ");
    write_amount(out, self, slice->total);
    buffer_puts(out, slice->view->options.mean ? " total" : "");
    if (slice->has_base)
        buffer_printf(out, " · shares of the old total, %s",
                      report_quantity(self->report, slice->whole).text);
    bool has_bridges = false;
    array_each (link, &self->outline.links)
        has_bridges |= link->is_bridge;
    if (self->outline.nodes.count < self->outline.present_count)
        buffer_printf(out, "\\l%zu of %zu nodes%s", self->outline.nodes.count,
                      self->outline.present_count,
                      has_bridges ? "; dashed lines lead through the others" : "");
    if (slice->basis == BASIS_ESTIMATED)
        buffer_puts(out, "\\l~ Totals and the costs of calls are estimated");
    buffer_puts(out, "\\l \\l\";\n");
}

void write_dot(struct buffer *out, const struct report *report, const struct dot_settings *settings)
{
    AUTO(graph_deinit) struct graph own = {0};
    if (!settings->graph)
        graph_init_for_outline(&own, report->slice, &settings->limits);
    struct graph_drawing self = {report, settings->graph ? settings->graph : &own,
                                 .is_bare = settings->bare};
    outline_init(&self.outline, self.graph, &settings->limits);
    short_names_init(&self.names, report->slice, IDS_OF(&self.outline.nodes), NAME_WIDTH);
    array_each (node, &self.outline.nodes) {
        self.largest_self = MAX(self.largest_self, fabs(self.graph->costs[*node].self));
        self.largest_total = MAX(self.largest_total, fabs(self.graph->costs[*node].total));
    }

    buffer_printf(
        out,
        "digraph calls {\n"
        "  graph [fontname=\"Helvetica\" fontcolor=\"#4b5462\" bgcolor=%s pad=0.2 nodesep=0.22 "
        "ranksep=0.2 tooltip=\" \"];\n"
        "  node [shape=box style=\"rounded,filled\" fontname=\"Helvetica\" fontcolor=\"#1c2027\" "
        "margin=\"0.1,0.04\" height=0.3];\n"
        "  edge [fontname=\"Helvetica\" fontsize=12 fontcolor=\"#4b5462\" arrowsize=0.6];\n",
        settings->bare ? "transparent" : "white");
    if (!settings->bare)
        write_heading(out, &self);
    write_nodes(out, &self);
    array_each (link, &self.outline.links)
        write_link(out, &self, link);
    buffer_puts(out, "}\n");

    short_names_deinit(&self.names);
    outline_deinit(&self.outline);
}

void write_movable_svg(struct buffer *out, const char *svg)
{
    const char *end = strstr(svg, "</svg>");
    buffer_add(out, svg, end ? (size_t)(end - svg) : strlen(svg));
    if (end)
        buffer_printf(out, "<script><![CDATA[%s]]></script>\n%s", web_drawing_script, end);
}
