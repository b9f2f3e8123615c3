/* The memory in use over a run, and its peak. */
#include "reports/short_names.h"
#include "reports/style.h"
#include "reports/timeline/axis.h"
#include "reports/timeline/timeline.h"

enum { CHART_LINES = 10, SCALE_WIDTH = 12, HOLDERS = 3 };

/* The most that was in use during each step. */
static double *levels_in(const struct heap_history *heap, const struct time_grid *grid)
{
    double *levels = allocate_zeroed(grid->steps, sizeof *levels);
    size_t last = heap->levels.count - 1;
    for (size_t step = 0; step < grid->steps; step++) {
        size_t from = MIN((uint64_t)time_grid_edge(grid, step) / heap->step, last);
        size_t to = MIN((uint64_t)(time_grid_edge(grid, step + 1) - 1) / heap->step, last);
        for (size_t i = from; i <= to; i++)
            levels[step] = MAX(levels[step], (double)heap->levels.items[i]);
    }
    return levels;
}

static void write_records(struct buffer *out, const struct report *report,
                          const struct time_grid *grid, const double *levels)
{
    struct timed_records timed;
    struct records *records = &timed.records;
    timed_records_begin(&timed, report, out, grid);
    records_number(records, "peak_time", (double)report->slice->profile->heap.peak_time / 1e9);
    records_list(records, "rows");
    records_row(records);
    records_text(records, "name", "in use");
    records_value(records, "total", report->slice->total);
    records_series(records, "values", levels);
    timed_records_end(&timed);
}

static void write_chart(struct buffer *out, const struct report *report,
                        const struct time_grid *grid, const double *levels)
{
    double highest = 0;
    for (size_t step = 0; step < grid->steps; step++)
        highest = MAX(highest, levels[step]);
    for (int line = CHART_LINES; line > 0; line--) {
        struct quantity scale = report_quantity(report, round(highest * line / CHART_LINES));
        style_cell(out, report->options, STYLE_DIM, line % (CHART_LINES / 2) ? "" : scale.text,
                   SCALE_WIDTH - 2);
        buffer_puts(out, "  ");
        size_t steps = grid->steps;
        while (steps && levels[steps - 1] * CHART_LINES <= highest * (line - 1))
            steps--;
        style_begin(out, report->options, STYLE_WARM);
        for (size_t step = 0; step < steps; step++)
            buffer_puts(out, block_of(levels[step] / highest * CHART_LINES - (line - 1)));
        style_end(out, report->options, STYLE_WARM);
        buffer_putc(out, '\n');
    }
}

static void write_holders(struct buffer *out, const struct report *report)
{
    AUTO(graph_deinit) struct graph graph;
    graph_init(&graph, report->slice, GRAPH_NODES);
    AUTO_FREE id_array nodes = {0};
    graph_sort(&graph, SORT_SELF, &nodes);
    nodes.count = report_row_count(report->options, nodes.count, HOLDERS);
    AUTO(short_names_deinit) struct short_names names;
    short_names_init(&names, report->slice, IDS_OF(&nodes),
                     columns_left(report->options, 2UL * SCALE_WIDTH));
    array_each (node, &nodes) {
        double held = graph.costs[*node].self;
        if (held > 0)
            buffer_printf(out, "%*s %7s  %s\n", SCALE_WIDTH - 2, report_quantity(report, held).text,
                          percent_format(held, report->slice->whole).text, names.of_node[*node]);
    }
}

struct error *report_heap_timeline(const struct report *report, struct buffer *out)
{
    const struct profile *profile = report->slice->profile;
    const struct heap_history *heap = &profile->heap;
    struct time_grid grid;
    int64_t peak_time = (int64_t)MIN(heap->peak_time, 1ULL << 60);
    double end =
        MAX((double)profile->duration, (double)heap->step * (double)(heap->levels.count - 1) + 1);
    TRY(choose_time_grid(report, 0, (int64_t)MIN(end, 0x1p60), SCALE_WIDTH, 0, &grid));
    AUTO_FREE double *levels = levels_in(heap, &grid);
    if (wants_records(report->options)) {
        write_records(out, report, &grid, levels);
        return NULL;
    }
    style_text(out, report->options, STYLE_BOLD, profile_title(profile));
    buffer_printf(out, " · memory in use · the most in each %s\n",
                  quantity_format((double)grid.step, UNIT_NANOSECONDS, NULL).text);
    buffer_repeat(out, ' ', SCALE_WIDTH + MIN(peak_time / grid.step, (int64_t)grid.steps - 1));
    style_text(out, report->options, STYLE_HOT, "▼");
    buffer_putc(out, '\n');
    write_chart(out, report, &grid, levels);
    write_time_axis(out, report, &grid, SCALE_WIDTH);
    buffer_printf(out, "\nThe peak (▼) was %s, at %s s",
                  report_quantity(report, report->slice->total).text,
                  seconds_format(peak_time, grid.step).text);
    style_blame(out, report);
    buffer_puts(out, ":\n");
    write_holders(out, report);
    return NULL;
}
