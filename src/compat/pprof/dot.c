/* --dot: the Perl tools' call graph, with their choice of nodes and edges. */
#include <math.h>

#include "compat/pprof/values.h"
#include "reports/pictures/dot.h"

struct arrow {
    uint32_t from, to; /* positions in the table's order */
    double value;
};

struct pprof_drawing {
    struct pprof_table table;
    const struct pprof_report *report;
    double node_limit, edge_limit;
    ARRAY(struct arrow) arrows;
};

static void drawing_deinit(struct pprof_drawing *drawing)
{
    pprof_table_deinit(&drawing->table);
    free(drawing->arrows.items);
}

static double share(const struct pprof_drawing *drawing, double value)
{
    return drawing->table.flat == 0 ? 0 : fabs(value / drawing->table.flat);
}

static void write_legend(const struct pprof_drawing *drawing, struct buffer *out)
{
    const struct pprof_report *report = drawing->report;
    const char *unit = pprof_unit(report);
    struct quantity total = pprof_quantity(report, report->selection->total);
    buffer_puts(out, "digraph \"");
    write_dot_text(out, report->program);
    buffer_printf(out, "; %s %s\" {\n", total.text, unit);
    if (report->layout->fit_page)
        buffer_puts(out, "size=\"8,11\"\n");
    buffer_puts(out, "node [width=0.375,height=0.25];\n"
                     "Legend [shape=box,fontsize=24,shape=plaintext,label=\"");
    write_dot_text(out, report->program);
    buffer_printf(out,
                  "\\lTotal %s: %s\\lFocusing on: %s\\lDropped nodes with <= %s abs(%s)"
                  "\\lDropped edges with <= %s %s\\l\"];\n",
                  unit, total.text, pprof_quantity(report, drawing->table.flat).text,
                  pprof_quantity(report, drawing->node_limit).text, unit,
                  pprof_quantity(report, drawing->edge_limit).text, unit);
}

/* Blanks and "::" become line breaks. */
static void write_label(const char *key, struct buffer *out)
{
    AUTO(buffer_deinit) struct buffer escaped = {0};
    write_dot_text(&escaped, key);
    for (const char *next = buffer_string(&escaped); *next;) {
        size_t gap = starts_with(next, "::") ? 2 : strspn(next, " ");
        buffer_add(out, gap ? "\\n" : next, gap ? 2 : 1);
        next += MAX(gap, 1);
    }
}

static void write_node(const struct pprof_drawing *drawing, size_t position, struct buffer *out)
{
    const struct pprof_report *report = drawing->report;
    const struct pprof_table *table = &drawing->table;
    const struct site_cost *cost = &table->costs[table->order.items[position]];
    buffer_printf(out, "N%zu [label=\"", position + 1);
    write_label(pprof_key_text(&table->keys, table->order.items[position]), out);
    buffer_printf(out, "\\n%s (%s)", pprof_quantity(report, cost->self).text,
                  pprof_percent(cost->self, table->flat).text);
    if (cost->self != cost->total)
        buffer_printf(out, "\\rof %s (%s)", pprof_quantity(report, cost->total).text,
                      pprof_percent(cost->total, table->flat).text);
    buffer_printf(out, "\\r\",shape=box,fontsize=%.1f", 8 + 50 * sqrt(share(drawing, cost->self)));
    if (report->layout->heap_check && cost->self != 0)
        buffer_puts(out, cost->self > 0 ? ",style=filled,fillcolor=gray" : ",peripheries=3");
    buffer_puts(out, "];\n");
}

static int by_value(const void *a, const void *b)
{
    const struct arrow *left = a;
    const struct arrow *right = b;
    int order = COMPARE(right->value, left->value);
    return order ? order
                 : COMPARE(map_pair(left->from, left->to), map_pair(right->from, right->to));
}

static void find_arrows(struct pprof_drawing *drawing)
{
    const struct pprof_selection *selection = drawing->report->selection;
    const struct pprof_table *table = &drawing->table;
    AUTO_FREE uint32_t *positions = ids_create(pprof_key_count(&table->keys));
    for (uint32_t position = 0; position < table->order.count; position++)
        positions[table->order.items[position]] = position;
    size_t frame_count = selection->slice.profile->frames.count;
    AUTO_FREE uint32_t *position_of_frame = ids_create(frame_count);
    for (size_t frame = 0; frame < frame_count; frame++)
        position_of_frame[frame] = positions[table->keys.of_frame[frame]];

    AUTO(samples_deinit) struct samples calls;
    pprof_calls(selection, position_of_frame, &calls);
    for (size_t row = 0; row < calls.rows.count; row++) {
        const uint32_t *pair = samples_stack(&calls, row).items;
        double value = pprof_value(selection, samples_values(&calls, row));
        array_push(&drawing->arrows, (struct arrow){pair[1], pair[0], value});
    }
    if (drawing->arrows.count)
        qsort(drawing->arrows.items, drawing->arrows.count, sizeof(struct arrow), by_value);
}

static void write_arrow(const struct pprof_drawing *drawing, const struct arrow *arrow,
                        struct buffer *out)
{
    const struct pprof_table *table = &drawing->table;
    double width = 2 * fmin(1, 3 * share(drawing, arrow->value));
    if (drawing->report->layout->thick_edges)
        width = fmax(width, 1);
    bool inlined = strstr(pprof_key_text(&table->keys, table->order.items[arrow->to]), " (inline)");
    struct quantity label = pprof_quantity(drawing->report, arrow->value);
    const char *quote = strchr(label.text, 'e') ? "\"" : ""; /* DOT's numerals have no exponent */
    buffer_printf(out, "N%u -> N%u [label=%s%s%s, weight=%d, style=\"setlinewidth(%f)%s\"];\n",
                  arrow->from + 1, arrow->to + 1, quote, label.text, quote,
                  (int)fmin(100000, pow(fabs(arrow->value), 0.7)), width, inlined ? ",dashed" : "");
}

/* Every node keeps its heaviest way in; other edges must pass the limits. */
static void write_arrows(const struct pprof_drawing *drawing, struct buffer *out)
{
    size_t max_degree = drawing->report->layout->max_degree;
    AUTO_FREE size_t *incoming = allocate_zeroed(drawing->table.order.count, sizeof *incoming);
    AUTO_FREE size_t *outgoing = allocate_zeroed(drawing->table.order.count, sizeof *outgoing);
    array_each (arrow, &drawing->arrows) {
        if (incoming[arrow->to] &&
            (fabs(arrow->value) <= drawing->edge_limit || outgoing[arrow->from] >= max_degree ||
             incoming[arrow->to] >= max_degree))
            continue;
        incoming[arrow->to]++;
        outgoing[arrow->from]++;
        write_arrow(drawing, arrow, out);
    }
}

struct error *pprof_write_dot(const struct pprof_report *report, struct buffer *out)
{
    AUTO(drawing_deinit) struct pprof_drawing drawing = {.report = report};
    struct pprof_table *table = &drawing.table;
    pprof_table_init(table, report, PPROF_BY_MAGNITUDE);
    drawing.node_limit = trunc(report->layout->node_fraction * table->flat) + 0.0;
    drawing.edge_limit = trunc(report->layout->edge_fraction * table->flat) + 0.0;
    table->order.count = MIN(table->order.count, report->layout->node_count);
    while (table->order.count &&
           fabs(table->costs[array_last(&table->order)].total) <= drawing.node_limit)
        table->order.count--;
    if (!table->order.count)
        return error_create("No nodes to print");

    write_legend(&drawing, out);
    for (size_t position = 0; position < table->order.count; position++)
        write_node(&drawing, position, out);
    find_arrows(&drawing);
    write_arrows(&drawing, out);
    buffer_puts(out, "}\n");
    return NULL;
}
