#include "reports/text/diff.h"

#include <math.h>

#include "base/escape.h"
#include "reports/records.h"
#include "reports/short_names.h"
#include "reports/style.h"

enum { TEXT_ROWS = 20, BAR_WIDTH = 6, WIDE_TERMINAL = 96, MARKDOWN_NAME_WIDTH = 120 };
enum diff_column { OLD, NEW, CHANGE, PERCENT, LOW, HIGH, COLUMNS };

struct diff_table {
    const struct report *report;
    const struct diff *diff;
    const struct gate *gate;
    ARRAY(const struct change *) shown;
    size_t column_count; /* exact profiles have no interval to show */
};

struct cells {
    struct quantity of[COLUMNS];
};

static int by_name(const void *a, const void *b, void *slice)
{
    return node_compare(slice, (*(const struct change *const *)a)->node,
                        (*(const struct change *const *)b)->node);
}

static void choose_rows(struct diff_table *table)
{
    const struct report_options *options = table->report->options;
    array_each (row, &table->diff->rows)
        array_push(&table->shown, row);
    size_t count = table->shown.count;
    if (count && options->sort == SORT_NAME)
        qsort_r(table->shown.items, count, sizeof *table->shown.items, by_name,
                (void *)table->report->slice);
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

static void name_rows(const struct diff_table *table, size_t width, struct short_names *names)
{
    AUTO_FREE id_array nodes = {0};
    array_each (row, &table->shown)
        array_push(&nodes, (*row)->node);
    short_names_init(names, table->report->slice, IDS_OF(&nodes), width);
}

static void write_run_counts(struct buffer *out, const struct diff *diff)
{
    buffer_printf(out, " · %zu old %s, %zu new%s\n", diff->old_runs,
                  diff->old_runs == 1 ? "run" : "runs", diff->new_runs,
                  diff->noise == NOISE_BETWEEN_RUNS ? " · mean per run" : "");
}

static void write_omitted(struct buffer *out, const struct diff_table *table, const char *indent)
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

static void make_room(struct text_layout *layout, const struct diff_table *table,
                      struct cells cells)
{
    for (size_t column = 0; column < table->column_count; column++)
        layout->widths[column] = column_width(layout->widths[column], cells.of[column]);
}

static void write_text_row(struct buffer *out, const struct diff_table *table,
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

static void write_text_footer(struct buffer *out, const struct diff_table *table)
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

static void write_text(struct buffer *out, const struct diff_table *table)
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
    style_blame(out, report);
    write_run_counts(out, table->diff);
    size_t used = 3;
    style_begin(out, options, STYLE_DIM);
    for (size_t column = 0; column < table->column_count; column++) {
        int gap = column == PERCENT && layout.bar ? layout.bar + 1 : 0;
        buffer_printf(out, "%*s%*s", layout.widths[column], column_names.of[column].text, gap, "");
        used += (size_t)(layout.widths[column] + gap);
    }
    buffer_printf(out, "   %s", granularity_name(report->slice->nodes->granularity));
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

static void write_markdown_cells(struct buffer *out, const struct diff_table *table,
                                 const struct change *change)
{
    struct cells cells = format_cells(table->report, change);
    for (size_t column = 0; column < table->column_count; column++) {
        const char *bold = change->significant && column == CHANGE ? "**" : "";
        buffer_printf(out, " | %s%s%s", bold, cells.of[column].text, bold);
    }
    buffer_printf(out, " | %s |\n", mark_of(change));
}

static void write_markdown_verdict(struct buffer *out, const struct diff_table *table)
{
    static const char *const headings[] = {"✅ Pass", "❌ Regression", "❔ Inconclusive"};
    const struct change *culprit = table->gate->culprit;
    AUTO_FREE char *reason = verdict_reason(table->report, table->diff, table->gate);
    const char *rest = reason;
    buffer_printf(out, "**%s:** ", headings[table->gate->verdict]);
    if (culprit && culprit->node != NO_ID) {
        const char *name = table->report->slice->nodes->items[culprit->node].name;
        markdown_code(out, name, false);
        rest += strlen(name);
    }
    buffer_printf(out, "%s.\n\n", rest);
}

static void write_markdown(struct buffer *out, const struct diff_table *table)
{
    const struct slice *slice = table->report->slice;
    if (table->gate)
        write_markdown_verdict(out, table);
    markdown_code(out, profile_title(slice->profile), false);
    buffer_puts(out, " · ");
    markdown_code(out, slice_metric(slice)->name, false);
    write_run_counts(out, table->diff);
    buffer_printf(out, "\n| %s", granularity_name(slice->nodes->granularity));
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

static void yield_change(struct records *records, const struct change *change)
{
    double growth = change->new - change->old;
    records_value(records, "old", change->old);
    records_value(records, "new", change->new);
    records_value(records, "change", growth);
    records_value(records, "low", change->low);
    records_value(records, "high", change->high);
    records_value(records, "estimate", change->estimate);
    records_number(records, "percent", change->old != 0 ? 100 * growth / fabs(change->old) : NAN);
    records_flag(records, "significant", change->significant);
}

static void write_records(struct buffer *out, const struct diff_table *table)
{
    static const char *const noises[] = {"runs", "sampling", "none", "unknown"};
    const struct diff *diff = table->diff;
    const struct gate *gate = table->gate;
    struct records records;
    /* The slice's own total would add up the runs of both sides. */
    records_begin(&records, table->report, out,
                  (struct records_layout){
                      "name,module,file,old,new,change,low,high,estimate,percent,significant",
                      .total = &diff->total.new});
    records_count(&records, "old_runs", true, diff->old_runs);
    records_count(&records, "new_runs", true, diff->new_runs);
    records_text(&records, "noise", noises[diff->noise]);
    records_wrap(&records);
    records_text(&records, "verdict", gate ? verdict_name(gate->verdict) : NULL);
    AUTO_FREE char *reason = gate ? verdict_reason(table->report, diff, gate) : NULL;
    records_text(&records, "reason", reason);
    records_number(&records, "runs_needed",
                   gate && gate->runs_needed > 0 ? gate->runs_needed : NAN);
    records_object(&records, "overall");
    records_text(&records, "name", "(total)");
    yield_change(&records, &diff->total);
    records_close(&records);
    records_list(&records, "rows");
    array_each (row, &table->shown) {
        records_row(&records);
        records_node(&records, &table->report->slice->nodes->items[(*row)->node]);
        yield_change(&records, *row);
        records_close(&records);
    }
    records_end(&records);
}

void report_diff(const struct report *report, const struct diff *diff, const struct gate *gate,
                 struct buffer *out)
{
    static void (*const writers[])(struct buffer *, const struct diff_table *) = {
        [FORMAT_TEXT] = write_text,
        [FORMAT_JSON] = write_records,
        [FORMAT_CSV] = write_records,
        [FORMAT_MARKDOWN] = write_markdown,
    };
    struct diff_table table = {report, diff, gate, .column_count = legend(diff) ? COLUMNS : LOW};
    choose_rows(&table);
    writers[report->options->format](out, &table);
    free(table.shown.items);
}
