#include "reports/text/top.h"

#include <math.h>
#include <stdio.h>

#include "analysis/graph/sampling.h"
#include "base/escape.h"
#include "reports/records.h"
#include "reports/short_names.h"
#include "reports/style.h"

enum { TEXT_ROWS = 20, PERCENT_WIDTH = 7, BAR_WIDTH = 10, NARROW_TERMINAL = 72 };

/* A thread has no callees. In place of a total it has whichever of these is not the metric. */
static const char *const thread_metrics[] = {"cpu", "wait"};
enum { THREAD_METRICS = COUNT_OF(thread_metrics) };

struct top_table {
    struct graph graph;
    bool lists_threads;
    double *thread_times[THREAD_METRICS]; /* by node; NULL if the profile lacks either */
};

static void add_thread_times(struct top_table *table, const struct slice *slice)
{
    uint32_t metrics[THREAD_METRICS];
    for (size_t i = 0; i < THREAD_METRICS; i++)
        if ((metrics[i] = profile_find_metric(slice->profile, thread_metrics[i])) == NO_ID)
            return;
    for (size_t i = 0; i < THREAD_METRICS; i++) {
        AUTO(slice_deinit) struct slice other;
        slice_init_like(&other, slice, metrics[i]);
        table->thread_times[i] = allocate_zeroed(slice->nodes->count, sizeof(double));
        for (struct stack_walk walk = {.slice = &other}; stack_walk_next(&walk);) {
            uint32_t node = slice->nodes->of_frame[walk.frames.items[0]];
            table->thread_times[i][node] += walk.value;
            table->graph.costs[node].present = true;
        }
    }
}

static void top_table_deinit(struct top_table *table)
{
    graph_deinit(&table->graph);
    for (size_t i = 0; i < THREAD_METRICS; i++)
        free(table->thread_times[i]);
}

static struct quantity thread_time_format(const struct report *report, double time)
{
    return quantity_format(time, UNIT_NANOSECONDS, report->options->unit);
}

/* Column widths include the space before them; 0 leaves a column out. */
struct top_layout {
    int value, total, error, calls, bar, thread_times[THREAD_METRICS];
    const char *value_name;
    bool by_total; /* which value the bar shows */
    double longest_bar;
};

static bool shows_error(const struct report *report)
{
    const struct top_settings *settings = report->settings;
    return settings && settings->show_error;
}

/* Half the 95% interval of a self value. NAN where the profile does not say how it was sampled. */
static double error_of(const struct slice *slice, const struct cost *cost)
{
    return 1.96 * sqrt(sampling_variance(slice, cost));
}

static struct quantity error_format(const struct report *report, const struct cost *cost)
{
    struct quantity result = {""};
    double error = error_of(report->slice, cost);
    if (error > 0)
        snprintf(result.text, sizeof result.text, "±%.30s", report_quantity(report, error).text);
    return result;
}

static struct top_layout plan_layout(const struct report *report, const struct top_table *table,
                                     struct ids rows)
{
    const struct graph *graph = &table->graph;
    size_t width = report->options->width;
    struct top_layout layout = {.value = (int)strlen("  total"),
                                .value_name = "self",
                                .bar = width && width < NARROW_TERMINAL ? BAR_WIDTH / 2 : BAR_WIDTH,
                                .by_total = report->options->sort == SORT_TOTAL};
    for (size_t i = 0; i < rows.count; i++) {
        const struct cost *cost = &graph->costs[rows.items[i]];
        layout.value = column_width(layout.value, report_quantity(report, cost->self));
        layout.value = column_width(layout.value, report_quantity(report, cost->total));
        if (shows_error(report))
            layout.error =
                column_width(MAX(layout.error, (int)strlen("  error")), error_format(report, cost));
        if (cost->has_calls)
            layout.calls =
                column_width(MAX(layout.calls, (int)strlen("  calls")), calls_format(cost));
        layout.longest_bar =
            MAX(layout.longest_bar, fabs(layout.by_total ? cost->total : cost->self));
    }
    layout.total = table->lists_threads ? 0 : layout.value;
    for (size_t m = 0; m < THREAD_METRICS && table->thread_times[m]; m++) {
        if (strcmp(thread_metrics[m], slice_metric(report->slice)->name) == 0) {
            layout.value_name = thread_metrics[m];
            continue;
        }
        layout.thread_times[m] = (int)strlen("  wait");
        for (size_t i = 0; i < rows.count; i++)
            layout.thread_times[m] =
                column_width(layout.thread_times[m],
                             thread_time_format(report, table->thread_times[m][rows.items[i]]));
    }
    return layout;
}

static void write_column_names(struct buffer *out, const struct report *report,
                               const struct top_layout *layout)
{
    const struct report_options *options = report->options;
    style_begin(out, options, STYLE_DIM);
    buffer_printf(out, "%*s%*s%*s %*s", layout->value, layout->value_name, PERCENT_WIDTH, "%",
                  layout->error, layout->error ? "error" : "", layout->bar, "");
    if (layout->total)
        buffer_printf(out, "%*s%*s", layout->total, total_name(report->slice), PERCENT_WIDTH, "%");
    for (size_t m = 0; m < THREAD_METRICS; m++)
        buffer_printf(out, "%*s", layout->thread_times[m],
                      layout->thread_times[m] ? thread_metrics[m] : "");
    buffer_printf(out, "%*s  %s", layout->calls, layout->calls ? "calls" : "",
                  granularity_name(report->slice->nodes->granularity));
    style_end(out, options, STYLE_DIM);
    buffer_putc(out, '\n');
}

static void write_value_cells(struct buffer *out, const struct report *report, double value,
                              int width)
{
    enum style style = value == 0 ? STYLE_DIM : STYLE_PLAIN;
    double whole = report_whole(report);
    style_cell(out, report->options, style, report_quantity(report, value).text, width);
    style_cell(out, report->options, style, percent_format(value, whole).text, PERCENT_WIDTH);
}

static void write_row(struct buffer *out, const struct report *report,
                      const struct top_layout *layout, const struct top_table *table, uint32_t node,
                      const char *name)
{
    const struct cost *cost = &table->graph.costs[node];
    write_value_cells(out, report, cost->self, layout->value);
    if (layout->error)
        style_cell(out, report->options, STYLE_DIM, error_format(report, cost).text, layout->error);
    buffer_putc(out, ' ');
    style_bar(out, report->options,
              (layout->by_total ? cost->total : cost->self) / layout->longest_bar, layout->bar);
    if (layout->total)
        write_value_cells(out, report, cost->total, layout->total);
    for (size_t m = 0; m < THREAD_METRICS; m++)
        if (layout->thread_times[m])
            style_cell(out, report->options, STYLE_PLAIN,
                       thread_time_format(report, table->thread_times[m][node]).text,
                       layout->thread_times[m]);
    if (layout->calls)
        style_cell(out, report->options, STYLE_PLAIN, calls_format(cost).text, layout->calls);
    buffer_printf(out, "  %s\n", name);
}

static void write_footer(struct buffer *out, const struct report *report, const struct graph *graph,
                         const id_array *all, size_t shown)
{
    const struct slice *slice = report->slice;
    double rest = 0;
    for (size_t i = shown; i < all->count; i++)
        rest += graph->costs[all->items[i]].self;
    style_begin(out, report->options, STYLE_DIM);
    if (shown < all->count) {
        buffer_printf(out, "  … %zu more row%s", all->count - shown,
                      all->count - shown == 1 ? "" : "s");
        if (rest != 0 && !slice->view->options.mean)
            buffer_printf(out, ", with %s (%s) of self", report_quantity(report, rest).text,
                          percent_format(rest, slice->whole).text);
        buffer_puts(out, "; -n 0 shows all\n");
    }
    if (slice->view->filtered)
        buffer_printf(out, "  The filters keep %s (%s).\n",
                      report_quantity(report, graph->shown).text,
                      percent_format(graph->shown, slice->whole).text);
    if (slice->basis == BASIS_ESTIMATED && shown)
        buffer_puts(out, ESTIMATED_TOTALS_NOTE);
    style_end(out, report->options, STYLE_DIM);
}

static void write_text(struct buffer *out, const struct report *report,
                       const struct top_table *table, const id_array *all, struct ids rows)
{
    struct top_layout layout = plan_layout(report, table, rows);
    int cells = layout.value + PERCENT_WIDTH + layout.error + layout.bar + layout.calls +
                (layout.total ? layout.total + PERCENT_WIDTH
                              : layout.thread_times[0] + layout.thread_times[1]);
    size_t used = (size_t)cells + 3; /* the spaces before the bar and the name */
    AUTO(short_names_deinit) struct short_names names;
    short_names_init(&names, report->slice, rows, columns_left(report->options, used));

    style_heading(out, report);
    if (rows.count)
        write_column_names(out, report, &layout);
    for (size_t i = 0; i < rows.count; i++)
        write_row(out, report, &layout, table, rows.items[i], names.of_node[rows.items[i]]);
    write_footer(out, report, &table->graph, all, rows.count);
}

static void write_records(struct buffer *out, const struct report *report,
                          const struct top_table *table, struct ids rows)
{
    AUTO_FREE char *columns =
        string_format("name,module,file,self,total,calls%s%s", shows_error(report) ? ",error" : "",
                      table->thread_times[0] ? ",cpu,wait" : "");
    struct records records;
    records_begin(&records, report, out, (struct records_layout){columns});
    records_list(&records, "rows");
    for (size_t i = 0; i < rows.count; i++) {
        const struct cost *cost = &table->graph.costs[rows.items[i]];
        records_row(&records);
        records_node(&records, &report->slice->nodes->items[rows.items[i]]);
        records_cost(&records, cost);
        if (shows_error(report))
            records_value(&records, "error", error_of(report->slice, cost));
        for (size_t m = 0; m < THREAD_METRICS && table->thread_times[m]; m++)
            records_number(&records, thread_metrics[m],
                           table->thread_times[m][rows.items[i]] / 1e9);
        records_close(&records);
    }
    records_end(&records);
}

struct error *report_top(const struct report *report, struct buffer *out)
{
    AUTO(top_table_deinit)
    struct top_table table = {.lists_threads = is_by_thread(report->slice->nodes->granularity)};
    graph_init(&table.graph, report->slice, GRAPH_NODES);
    if (table.lists_threads && !report->slice->view->options.mean)
        add_thread_times(&table, report->slice);
    AUTO_FREE id_array all = {0};
    graph_sort(&table.graph, report->options->sort, &all);
    struct ids rows = {all.items, report_row_count(report->options, all.count, TEXT_ROWS)};

    if (wants_records(report->options))
        write_records(out, report, &table, rows);
    else
        write_text(out, report, &table, &all, rows);
    return NULL;
}
