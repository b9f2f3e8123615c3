#include "reports/text/diff.h"

#include <math.h>

#include "base/escape.h"
#include "reports/short_names.h"
#include "reports/style.h"
#include "reports/text/diff_records.h"

enum { TEXT_ROWS = 20, MOVES_SHOWN = 5, BAR_WIDTH = 6, MARKDOWN_NAME_WIDTH = 120 };
/* Columns that a name should have before the bar gets any, and before all figures do. */
enum { ROOM_FOR_NAMES = 30, LEAST_NAME = 20 };
enum diff_column { OLD, NEW, CHANGE, PERCENT, SHARE, LOW, HIGH, TOTAL, CALLS, COLUMNS };

struct diff_table {
    const struct report *report;
    const struct diff *diff;
    const struct gate *gate;
    ARRAY(struct change) shown;
    size_t row_count, significant_count; /* with those not shown */
    bool has_column[COLUMNS];
};

struct cells {
    struct quantity of[COLUMNS];
};

static int by_chosen_order(const void *a, const void *b, void *context)
{
    const struct diff_table *table = context;
    uint32_t left = ((const struct change *)a)->node;
    uint32_t right = ((const struct change *)b)->node;
    const struct paired_node *nodes = table->diff->graph.nodes;
    enum sort_order sort = table->report->options->sort;
    int order = 0;
    if (sort == SORT_CALLS)
        order = COMPARE(fabs(growth_of(nodes[right].calls)), fabs(growth_of(nodes[left].calls)));
    if (!order && sort != SORT_NAME)
        order = COMPARE(fabs(growth_of(nodes[right].total)), fabs(growth_of(nodes[left].total)));
    return order ? order : node_compare(table->report->slice, left, right);
}

static void add_rows_without_self_cost(struct diff_table *table)
{
    const struct diff *diff = table->diff;
    array_each (id, &diff->graph.top_down) {
        const struct paired_node *node = &diff->graph.nodes[*id];
        if (diff->table.row_of_node[*id] == NO_ID &&
            (node->total.old != 0 || node->total.new != 0 || node->calls.old + node->calls.new > 0))
            array_push(&table->shown, (struct change){*id});
    }
}

static void choose_rows(struct diff_table *table)
{
    const struct report_options *options = table->report->options;
    array_each (row, &table->diff->rows) {
        array_push(&table->shown, *row);
        table->significant_count += row->significant;
    }
    if (options->sort == SORT_TOTAL || options->sort == SORT_CALLS)
        add_rows_without_self_cost(table);
    size_t count = table->row_count = table->shown.count;
    if (count && options->sort != SORT_DEFAULT && options->sort != SORT_SELF)
        qsort_r(table->shown.items, count, sizeof *table->shown.items, by_chosen_order, table);
    table->shown.count = report_row_count(options, count, TEXT_ROWS);
    /* Noise in large rows must not push one that grew past the limit out of sight. */
    for (size_t i = table->shown.count; i < count && options->rows == DEFAULT_ROWS; i++)
        if (table->gate && change_exceeds(&table->shown.items[i], table->gate->limit) &&
            table->shown.count < 2 * TEXT_ROWS)
            table->shown.items[table->shown.count++] = table->shown.items[i];
}

static bool has_intervals(const struct diff *diff)
{
    return diff->noise == NOISE_BETWEEN_RUNS || diff->noise == NOISE_SAMPLING;
}

/* Totals are shown if they say more than the self costs do. */
static void choose_columns(struct diff_table *table)
{
    const struct diff *diff = table->diff;
    for (size_t column = 0; column <= HIGH; column++)
        table->has_column[column] = column < LOW || has_intervals(diff);
    table->has_column[CALLS] = diff->graph.has_calls;
    array_each (row, &table->shown) {
        const struct paired_node *node = &diff->graph.nodes[row->node];
        table->has_column[TOTAL] |=
            fabs(growth_of(node->total) - growth_of(node->self)) > 1e-9 * diff->graph.whole;
    }
}

static size_t next_column(const struct diff_table *table, size_t column)
{
    do
        column++;
    while (column < COLUMNS && !table->has_column[column]);
    return column;
}

static struct cells format_cells(const struct diff_table *table, const struct change *change)
{
    const struct report *report = table->report;
    double growth = change->new - change->old;
    struct cells cells = {
        {report_quantity(report, change->old), report_quantity(report, change->new),
         signed_quantity(report, growth), change_percent(change),
         signed_percent(growth, fabs(table->diff->total.old)), signed_quantity(report, change->low),
         signed_quantity(report, change->high)}};
    if (change->node == NO_ID)
        return cells;
    const struct paired_node *node = &table->diff->graph.nodes[change->node];
    cells.of[TOTAL] = signed_quantity(report, growth_of(node->total));
    cells.of[CALLS] = signed_count(growth_of(node->calls));
    return cells;
}

static struct cells column_names(const struct diff_table *table)
{
    struct cells names = {{{"old"},
                           {"new"},
                           {"change"},
                           {"%"},
                           {"share"},
                           {"low"},
                           {"high"},
                           {"Δtotal"},
                           {"Δcalls"}}};
    if (table->report->slice->basis == BASIS_ESTIMATED)
        names.of[TOTAL] = (struct quantity){"~Δtotal"};
    return names;
}

static bool has_moved(const struct diff_table *table, const struct change *change)
{
    return change->node != NO_ID && table->diff->moves.has_moved[change->node];
}

static const char *mark_of(const struct diff_table *table, const struct change *change)
{
    if (has_moved(table, change))
        return "↔";
    if (!change->significant)
        return " ";
    return change->low > 0 ? "▲" : "▼";
}

static void name_rows(const struct diff_table *table, size_t width, struct short_names *names)
{
    AUTO_FREE id_array nodes = {0};
    array_each (row, &table->shown)
        array_push(&nodes, row->node);
    short_names_init(names, table->report->slice, IDS_OF(&nodes), width);
}

static void write_run_counts(struct buffer *out, const struct diff *diff)
{
    buffer_printf(out, " · %zu old %s, %zu new%s\n", diff->old_runs,
                  diff->old_runs == 1 ? "run" : "runs", diff->new_runs,
                  diff->noise == NOISE_BETWEEN_RUNS ? " · mean per run" : "");
}

static void write_notes(struct buffer *out, const struct diff_table *table, const char *indent)
{
    size_t omitted = table->row_count - table->shown.count;
    size_t significant = table->significant_count;
    array_each (row, &table->shown)
        significant -= row->significant;
    if (omitted)
        buffer_printf(out, "%s… %zu more rows, %zu of them changed%s; -n 0 shows all\n", indent,
                      omitted, significant,
                      table->diff->noise == NOISE_NONE ? "" : " beyond noise");
    if (has_intervals(table->diff))
        buffer_printf(
            out,
            "%s▲▼ Beyond noise: the 95%% interval of the change, low to high, does not hold 0.\n",
            indent);
    buffer_printf(out, "%s%s\n", indent, diff_noise_sentence(table->diff));
}

/* What stands before a heading, after it, and before an item. */
struct list_marks {
    const char *open, *close, *bullet;
};

static void write_explanation(const struct wording *wording, struct list_marks marks)
{
    const struct diff *diff = wording->diff;
    struct buffer *out = wording->out;
    if (diff->causes.count)
        buffer_printf(out, "%sWhere growth enters%s\n", marks.open, marks.close);
    array_each (cause, &diff->causes) {
        buffer_puts(out, marks.bullet);
        word_cause(wording, cause);
        buffer_putc(out, '\n');
    }
    size_t count = diff->moves.list.count;
    size_t shown = wording->report->options->rows ? MIN(count, MOVES_SHOWN) : count;
    if (count)
        buffer_printf(out, "%s↔ Cost that moved%s, judging by callers and amounts\n", marks.open,
                      marks.close);
    for (size_t i = 0; i < shown; i++) {
        buffer_puts(out, marks.bullet);
        word_move(wording, &diff->moves.list.items[i]);
        buffer_putc(out, '\n');
    }
    if (shown < count)
        buffer_printf(out, "%s… %zu more; -n 0 shows all\n", marks.bullet, count - shown);
}

struct text_layout {
    int widths[COLUMNS];
    int bar;
    size_t used; /* before the name */
    double longest_bar;
};

static void make_room(struct text_layout *layout, const struct diff_table *table,
                      struct cells cells)
{
    for (size_t column = 0; column < COLUMNS; column = next_column(table, column))
        layout->widths[column] = column_width(layout->widths[column], cells.of[column]);
}

static void write_text_row(struct buffer *out, const struct diff_table *table,
                           const struct text_layout *layout, const struct change *change,
                           const char *name)
{
    const struct report_options *options = table->report->options;
    struct cells cells = format_cells(table, change);
    bool is_total = change->node == NO_ID;
    enum style signal = change->low > 0 ? STYLE_HOT : STYLE_COOL;
    if (!change->significant || has_moved(table, change))
        signal = STYLE_DIM;
    const enum style styles[COLUMNS] = {[CHANGE] = signal,
                                        [PERCENT] = signal,
                                        [SHARE] = signal,
                                        [LOW] = STYLE_DIM,
                                        [HIGH] = STYLE_DIM};
    for (size_t column = 0; column < COLUMNS; column = next_column(table, column)) {
        style_cell(out, options, styles[column], cells.of[column].text, layout->widths[column]);
        if (column != PERCENT || !layout->bar)
            continue;
        buffer_putc(out, ' ');
        style_begin(out, options, signal);
        style_bar(out, &(struct report_options){0},
                  is_total ? 0 : (change->new - change->old) / layout->longest_bar, layout->bar);
        style_end(out, options, signal);
    }
    style_cell(out, options, signal, mark_of(table, change), 2);
    buffer_putc(out, ' ');
    style_cell(out, options, is_total ? STYLE_BOLD : STYLE_PLAIN, name, 0);
    buffer_putc(out, '\n');
}

static void write_plain_name(struct buffer *out, const char *name)
{
    write_short_name(out, name, KEEP_PARAMETERS);
}

static void write_text_footer(struct buffer *out, const struct diff_table *table)
{
    static const enum style styles[] = {STYLE_COOL, STYLE_HOT, STYLE_WARM};
    const struct report_options *options = table->report->options;
    style_begin(out, options, STYLE_DIM);
    write_notes(out, table, "  ");
    style_end(out, options, STYLE_DIM);
    struct wording wording = {table->report, table->diff, out, write_plain_name};
    AUTO(buffer_deinit) struct buffer bold = {0};
    AUTO(buffer_deinit) struct buffer plain = {0};
    style_begin(&bold, options, STYLE_BOLD);
    style_end(&plain, options, STYLE_BOLD);
    write_explanation(&wording,
                      (struct list_marks){buffer_string(&bold), buffer_string(&plain), "  "});
    if (!table->gate)
        return;
    buffer_putc(out, '\n');
    style_cell(out, options, styles[table->gate->verdict], verdict_name(table->gate->verdict), 0);
    buffer_puts(out, ": ");
    word_reason(&wording, table->gate);
    buffer_putc(out, '\n');
}

/* Where names would have too little room, the bar goes, and then the columns that matter least. */
static struct text_layout lay_out(struct diff_table *table)
{
    const struct report_options *options = table->report->options;
    struct text_layout layout = {.used = 3};
    make_room(&layout, table, column_names(table));
    make_room(&layout, table, format_cells(table, &table->diff->total));
    array_each (row, &table->shown) {
        make_room(&layout, table, format_cells(table, row));
        layout.longest_bar = fmax(layout.longest_bar, fabs(row->new - row->old));
    }
    for (size_t column = 0; column < COLUMNS; column++)
        layout.used += (size_t)layout.widths[column];
    if (!options->width || options->width >= layout.used + BAR_WIDTH + ROOM_FOR_NAMES) {
        layout.bar = BAR_WIDTH;
        layout.used += BAR_WIDTH + 1;
        return layout;
    }
    const enum diff_column spare[] = {options->sort == SORT_TOTAL ? CALLS : TOTAL, SHARE};
    for (size_t i = 0; i < COUNT_OF(spare) && options->width < layout.used + LEAST_NAME; i++) {
        table->has_column[spare[i]] = false;
        layout.used -= (size_t)layout.widths[spare[i]];
    }
    return layout;
}

static void write_text(struct buffer *out, struct diff_table *table)
{
    const struct report *report = table->report;
    const struct report_options *options = report->options;
    struct text_layout layout = lay_out(table);
    struct cells names_of_columns = column_names(table);

    style_title(out, report);
    style_blame(out, report);
    write_run_counts(out, table->diff);
    style_begin(out, options, STYLE_DIM);
    for (size_t column = 0; column < COLUMNS; column = next_column(table, column)) {
        style_cell(out, options, STYLE_PLAIN, names_of_columns.of[column].text,
                   layout.widths[column]);
        buffer_repeat(out, ' ', column == PERCENT && layout.bar ? layout.bar + 1 : 0);
    }
    buffer_printf(out, "   %s", granularity_name(report->slice->nodes->granularity));
    style_end(out, options, STYLE_DIM);
    buffer_putc(out, '\n');

    AUTO(short_names_deinit) struct short_names names;
    name_rows(table, columns_left(options, layout.used), &names);
    write_text_row(out, table, &layout, &table->diff->total, "(total)");
    array_each (row, &table->shown)
        write_text_row(out, table, &layout, row, names.of_node[row->node]);
    write_text_footer(out, table);
}

/* A code span, in which nothing is markup and nobody is mentioned. */
static void markdown_code(struct buffer *out, const char *string, bool in_table)
{
    AUTO(buffer_deinit) struct buffer plain = {0};
    escape_plain(&plain, string);
    const char *text = buffer_string(&plain);
    ptrdiff_t fence = 1;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        fence = MAX(fence, (ptrdiff_t)strspn(at, "`") + 1);
    buffer_repeat(out, '`', fence);
    buffer_repeat(out, ' ', fence > 1);
    for (const char *at = text; *at; at++) {
        /* A backslash of the name's own must not cancel the one that guards a bar. */
        if (in_table && *at == '|')
            buffer_puts(out, at > text && at[-1] == '\\' ? " \\" : "\\");
        buffer_putc(out, *at);
    }
    buffer_repeat(out, ' ', fence > 1);
    buffer_repeat(out, '`', fence);
}

static void write_markdown_cells(struct buffer *out, const struct diff_table *table,
                                 const struct change *change)
{
    struct cells cells = format_cells(table, change);
    for (size_t column = 0; column < COLUMNS; column = next_column(table, column)) {
        const char *bold = change->significant && column == CHANGE ? "**" : "";
        buffer_printf(out, " | %s%s%s", bold, cells.of[column].text, bold);
    }
    buffer_printf(out, " | %s |\n", mark_of(table, change));
}

static void write_markdown_name(struct buffer *out, const char *name)
{
    AUTO(buffer_deinit) struct buffer short_name = {0};
    write_plain_name(&short_name, name);
    markdown_code(out, buffer_string(&short_name), false);
}

static void write_markdown_summary(struct buffer *out, const struct diff_table *table)
{
    static const char *const headings[] = {"✅ Pass", "❌ Regression", "❔ Inconclusive"};
    struct wording wording = {table->report, table->diff, out, write_markdown_name};
    if (table->gate) {
        buffer_printf(out, "**%s:** ", headings[table->gate->verdict]);
        word_reason(&wording, table->gate);
        buffer_puts(out, ".\n");
    }
    write_explanation(&wording, (struct list_marks){"\n**", "**", "- "});
    if (table->gate || table->diff->causes.count || table->diff->moves.list.count)
        buffer_putc(out, '\n');
}

static void write_markdown(struct buffer *out, const struct diff_table *table)
{
    const struct slice *slice = table->report->slice;
    write_markdown_summary(out, table);
    markdown_code(out, profile_title(slice->profile), false);
    buffer_puts(out, " · ");
    markdown_code(out, slice_metric(slice)->name, false);
    write_run_counts(out, table->diff);
    buffer_printf(out, "\n| %s", granularity_name(slice->nodes->granularity));
    for (size_t column = 0; column < COLUMNS; column = next_column(table, column))
        buffer_printf(out, " | %s", column_names(table).of[column].text);
    buffer_puts(out, " | |\n|:--");
    for (size_t column = 0; column < COLUMNS; column = next_column(table, column))
        buffer_puts(out, "|--:");
    buffer_puts(out, "|:-:|\n| **total**");
    write_markdown_cells(out, table, &table->diff->total);

    AUTO(short_names_deinit) struct short_names names;
    name_rows(table, MARKDOWN_NAME_WIDTH, &names);
    array_each (row, &table->shown) {
        buffer_puts(out, "| ");
        markdown_code(out, names.of_node[row->node], true);
        write_markdown_cells(out, table, row);
    }
    buffer_putc(out, '\n');
    write_notes(out, table, "");
}

void report_diff(const struct report *report, const struct diff *diff, const struct gate *gate,
                 struct buffer *out)
{
    struct diff_table table = {report, diff, gate};
    choose_rows(&table);
    choose_columns(&table);
    if (wants_records(report->options))
        write_diff_records(report, diff, gate, table.shown.items, table.shown.count, out);
    else if (report->options->format == FORMAT_MARKDOWN)
        write_markdown(out, &table);
    else
        write_text(out, &table);
    free(table.shown.items);
}
