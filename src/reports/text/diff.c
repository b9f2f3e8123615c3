#include "reports/text/diff.h"

#include <math.h>

#include "base/escape.h"
#include "reports/records.h"
#include "reports/short_names.h"
#include "reports/style.h"

enum { TEXT_ROWS = 20, BAR_WIDTH = 6, WIDE_TERMINAL = 96, MARKDOWN_NAME_WIDTH = 120 };
enum column { OLD, NEW, CHANGE, PERCENT, LOW, HIGH, COLUMNS };

struct table {
    const struct report *report;
    const struct diff *diff;
    const struct gate *gate;
    ARRAY(const struct change *) shown;
    size_t column_count; /* exact profiles have no interval to show */
};

struct cells {
    struct quantity of[COLUMNS];
};

static int by_name(const void *a, const void *b, void *view)
{
    return node_compare(view, (*(const struct change *const *)a)->node,
                        (*(const struct change *const *)b)->node);
}

static void choose_rows(struct table *table)
{
    const struct report_options *options = table->report->options;
    array_each (row, &table->diff->rows)
        array_push(&table->shown, row);
    size_t count = table->shown.count;
    if (count && options->sort == SORT_NAME)
        qsort_r(table->shown.items, count, sizeof *table->shown.items, by_name,
                (void *)table->report->view);
    table->shown.count = report_row_count(options, count, TEXT_ROWS);
    /* Noise in large rows must not push the row that fails the gate out of sight. */
    for (size_t i = table->shown.count; i < count && options->rows == DEFAULT_ROWS; i++)
        if (table->gate && change_exceeds(table->shown.items[i], table->gate->limit) &&
            table->shown.count < 2 * TEXT_ROWS)
            table->shown.items[table->shown.count++] = table->shown.items[i];
}

static struct cells format_cells(const struct report *report, const struct change *change)
{
    return (struct cells){
        {report_quantity(report, change->old), report_quantity(report, change->new),
         signed_quantity(report, change->new - change->old), change_percent(change),
         signed_quantity(report, change->low), signed_quantity(report, change->high)}};
}

static const char *mark_of(const struct change *change)
{
    if (!change->significant)
        return " ";
    return change->low > 0 ? "▲" : "▼";
}

static void name_rows(const struct table *table, size_t width, struct short_names *names)
{
    AUTO_FREE id_array nodes = {0};
    array_each (row, &table->shown)
        array_push(&nodes, (*row)->node);
    short_names_init(names, table->report->view, IDS_OF(&nodes), width);
}

static void write_run_counts(struct buffer *out, const struct diff *diff)
{
    buffer_printf(out, " · %zu old %s, %zu new%s\n", diff->old_runs,
                  diff->old_runs == 1 ? "run" : "runs", diff->new_runs,
                  diff->noise == NOISE_BETWEEN_RUNS ? " · mean per run" : "");
}

static void write_omitted(struct buffer *out, const struct table *table, const char *indent)
{
    size_t omitted = table->diff->rows.count - table->shown.count;
    size_t significant = 0;
    array_each (row, &table->diff->rows)
        significant += row->significant;
    array_each (row, &table->shown)
        significant -= (*row)->significant;
    if (omitted)
        buffer_printf(out, "%s… %zu more rows, %zu of them changed%s; -n 0 shows all\n", indent,
                      omitted, significant,
                      table->diff->noise == NOISE_NONE ? "" : " beyond noise");
}

static const char *legend(const struct diff *diff)
{
    return diff->noise == NOISE_BETWEEN_RUNS || diff->noise == NOISE_SAMPLING
               ? "▲▼ Beyond noise: the 95% interval of the change, low to high, does not hold 0."
               : NULL;
}

struct text_layout {
    int widths[COLUMNS];
    int bar;
    double longest_bar;
};

static const struct cells column_names = {{{"old"}, {"new"}, {"change"}, {"%"}, {"low"}, {"high"}}};

static void make_room(struct text_layout *layout, const struct table *table, struct cells cells)
{
    for (size_t column = 0; column < table->column_count; column++)
        layout->widths[column] = column_width(layout->widths[column], cells.of[column]);
}

static void write_text_row(struct buffer *out, const struct table *table,
                           const struct text_layout *layout, const struct change *change,
                           const char *name)
{
    const struct report_options *options = table->report->options;
    struct cells cells = format_cells(table->report, change);
    bool is_total = change->node == NO_ID;
    enum style signal = change->low > 0 ? STYLE_HOT : STYLE_COOL;
    if (!change->significant)
        signal = STYLE_DIM;
    const enum style styles[COLUMNS] = {STYLE_PLAIN, STYLE_PLAIN, signal,
                                        signal,      STYLE_DIM,   STYLE_DIM};
    for (size_t column = 0; column < table->column_count; column++) {
        style_cell(out, options, styles[column], cells.of[column].text, layout->widths[column]);
        if (column != PERCENT || !layout->bar)
            continue;
        buffer_putc(out, ' ');
        style_begin(out, options, signal);
        style_bar(out, &(struct report_options){0},
                  is_total ? 0 : (change->new - change->old) / layout->longest_bar, layout->bar);
        style_end(out, options, signal);
    }
    style_cell(out, options, signal, mark_of(change), 2);
    buffer_putc(out, ' ');
    style_cell(out, options, is_total ? STYLE_BOLD : STYLE_PLAIN, name, 0);
    buffer_putc(out, '\n');
}

static void write_text_footer(struct buffer *out, const struct table *table)
{
    static const enum style styles[] = {STYLE_COOL, STYLE_HOT, STYLE_WARM};
    const struct report_options *options = table->report->options;
    style_begin(out, options, STYLE_DIM);
    write_omitted(out, table, "  ");
    if (legend(table->diff))
        buffer_printf(out, "  %s\n", legend(table->diff));
    buffer_printf(out, "  %s\n", diff_noise_sentence(table->diff));
    style_end(out, options, STYLE_DIM);
    if (!table->gate)
        return;
    AUTO_FREE char *reason = verdict_reason(table->report, table->diff, table->gate);
    buffer_putc(out, '\n');
    style_cell(out, options, styles[table->gate->verdict], verdict_name(table->gate->verdict), 0);
    buffer_puts(out, ": ");
    escape_plain(out, reason);
    buffer_putc(out, '\n');
}

static void write_text(struct buffer *out, const struct table *table)
{
    const struct report *report = table->report;
    const struct report_options *options = report->options;
    bool is_narrow = options->width && options->width < WIDE_TERMINAL;
    struct text_layout layout = {.bar =
                                     is_narrow && table->column_count == COLUMNS ? 0 : BAR_WIDTH};
    make_room(&layout, table, column_names);
    make_room(&layout, table, format_cells(report, &table->diff->total));
    array_each (row, &table->shown) {
        make_room(&layout, table, format_cells(report, *row));
        layout.longest_bar = fmax(layout.longest_bar, fabs((*row)->new - (*row)->old));
    }

    style_title(out, report);
    write_run_counts(out, table->diff);
    size_t used = 3;
    style_begin(out, options, STYLE_DIM);
    for (size_t column = 0; column < table->column_count; column++) {
        int gap = column == PERCENT && layout.bar ? layout.bar + 1 : 0;
        buffer_printf(out, "%*s%*s", layout.widths[column], column_names.of[column].text, gap, "");
        used += (size_t)(layout.widths[column] + gap);
    }
    buffer_printf(out, "   %s", granularity_name(report->view->options.granularity));
    style_end(out, options, STYLE_DIM);
    buffer_putc(out, '\n');

    AUTO(short_names_deinit) struct short_names names;
    name_rows(table, columns_left(options, used), &names);
    write_text_row(out, table, &layout, &table->diff->total, "(total)");
    array_each (row, &table->shown)
        write_text_row(out, table, &layout, *row, names.of_node[(*row)->node]);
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

static void write_markdown_cells(struct buffer *out, const struct table *table,
                                 const struct change *change)
{
    struct cells cells = format_cells(table->report, change);
    for (size_t column = 0; column < table->column_count; column++) {
        const char *bold = change->significant && column == CHANGE ? "**" : "";
        buffer_printf(out, " | %s%s%s", bold, cells.of[column].text, bold);
    }
    buffer_printf(out, " | %s |\n", mark_of(change));
}

static void write_markdown_verdict(struct buffer *out, const struct table *table)
{
    static const char *const headings[] = {"✅ Pass", "❌ Regression", "❔ Inconclusive"};
    const struct change *culprit = table->gate->culprit;
    AUTO_FREE char *reason = verdict_reason(table->report, table->diff, table->gate);
    const char *rest = reason;
    buffer_printf(out, "**%s:** ", headings[table->gate->verdict]);
    if (culprit && culprit->node != NO_ID) {
        const char *name = table->report->view->nodes.items[culprit->node].name;
        markdown_code(out, name, false);
        rest += strlen(name);
    }
    buffer_printf(out, "%s.\n\n", rest);
}

static void write_markdown(struct buffer *out, const struct table *table)
{
    const struct view *view = table->report->view;
    if (table->gate)
        write_markdown_verdict(out, table);
    markdown_code(out, profile_title(view->profile), false);
    buffer_puts(out, " · ");
    markdown_code(out, view_metric(view)->name, false);
    write_run_counts(out, table->diff);
    buffer_printf(out, "\n| %s", granularity_name(view->options.granularity));
    for (size_t column = 0; column < table->column_count; column++)
        buffer_printf(out, " | %s", column_names.of[column].text);
    buffer_puts(out, " | |\n|:--");
    for (size_t column = 0; column < table->column_count; column++)
        buffer_puts(out, "|--:");
    buffer_puts(out, "|:-:|\n| **total**");
    write_markdown_cells(out, table, &table->diff->total);

    AUTO(short_names_deinit) struct short_names names;
    name_rows(table, MARKDOWN_NAME_WIDTH, &names);
    array_each (row, &table->shown) {
        buffer_puts(out, "| ");
        markdown_code(out, names.of_node[(*row)->node], true);
        write_markdown_cells(out, table, *row);
    }
    buffer_putc(out, '\n');
    write_omitted(out, table, "");
    if (legend(table->diff))
        buffer_printf(out, "%s\n", legend(table->diff));
    buffer_printf(out, "%s\n", diff_noise_sentence(table->diff));
}

/* The fields of a change in JSON, after others; or its cells in CSV. */
static void write_fields(struct buffer *out, const struct view *view, const struct change *change,
                         bool is_json)
{
    const struct {
        const char *key;
        double value;
    } fields[] = {
        {"old", change->old}, {"new", change->new},   {"change", change->new - change->old},
        {"low", change->low}, {"high", change->high}, {"estimate", change->estimate}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (is_json)
            json_key(out, fields[i].key);
        else
            buffer_putc(out, ',');
        if (is_json || isfinite(fields[i].value))
            write_value(out, view, fields[i].value);
    }
    buffer_puts(out, is_json ? ", \"percent\": " : ",");
    if (is_json || change->old != 0)
        write_number(out, change->old != 0 ? 100 * (change->new - change->old) / fabs(change->old)
                                           : NAN);
    buffer_puts(out, is_json ? ", \"significant\": " : ",");
    buffer_puts(out, change->significant ? "true" : "false");
}

static void write_json(struct buffer *out, const struct table *table)
{
    static const char *const noises[] = {"runs", "sampling", "none", "unknown"};
    const struct diff *diff = table->diff;
    const struct gate *gate = table->gate;
    /* The view's own total would add up the runs of both sides. */
    struct view view = *table->report->view;
    view.total = diff->total.new;
    json_begin(out, &view);
    buffer_printf(out, ", \"old_runs\": %zu, \"new_runs\": %zu, \"noise\": \"%s\",\n \"verdict\": ",
                  diff->old_runs, diff->new_runs, noises[diff->noise]);
    escape_json(out, gate ? verdict_name(gate->verdict) : NULL);
    AUTO_FREE char *reason = gate ? verdict_reason(table->report, diff, gate) : NULL;
    json_string(out, "reason", reason);
    json_number(out, "runs_needed", gate && gate->runs_needed > 0 ? gate->runs_needed : NAN);
    buffer_puts(out, ",\n \"overall\": {\"name\": \"(total)\"");
    write_fields(out, &view, &diff->total, true);
    buffer_puts(out, "},\n \"rows\": [");
    for (size_t i = 0; i < table->shown.count; i++) {
        json_item(out, i);
        buffer_putc(out, '{');
        json_node(out, &view.nodes.items[table->shown.items[i]->node]);
        write_fields(out, &view, table->shown.items[i], true);
        buffer_putc(out, '}');
    }
    json_end(out, table->report->warnings);
}

static void write_csv(struct buffer *out, const struct table *table)
{
    const struct view *view = table->report->view;
    buffer_puts(out, "name,module,file,old,new,change,low,high,estimate,percent,significant\n");
    array_each (row, &table->shown) {
        csv_node(out, &view->nodes.items[(*row)->node]);
        write_fields(out, view, *row, false);
        buffer_putc(out, '\n');
    }
}

void report_diff(const struct report *report, const struct diff *diff, const struct gate *gate,
                 struct buffer *out)
{
    static void (*const writers[])(struct buffer *, const struct table *) = {
        [FORMAT_TEXT] = write_text,
        [FORMAT_JSON] = write_json,
        [FORMAT_CSV] = write_csv,
        [FORMAT_MARKDOWN] = write_markdown,
    };
    struct table table = {report, diff, gate, .column_count = legend(diff) ? COLUMNS : LOW};
    choose_rows(&table);
    writers[report->options->format](out, &table);
    free(table.shown.items);
}
