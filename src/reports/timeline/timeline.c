#include "reports/timeline/timeline.h"

#include "analysis/time/lanes.h"
#include "base/escape.h"
#include "model/time_range.h"
#include "reports/short_names.h"
#include "reports/style.h"
#include "reports/timeline/axis.h"
#include "reports/timeline/phase_table.h"

enum { TEXT_LANES = 20, GAP = 2 };

struct timeline_report {
    const struct report *report;
    struct time_series series;
    struct slice wait_slice;
    struct time_series waits; /* has a slice only beside CPU time */
    struct lanes lanes;
    struct ids shown;
    phase_array phases;
};

static void timeline_report_deinit(struct timeline_report *self)
{
    time_series_deinit(&self->series);
    time_series_deinit(&self->waits);
    slice_deinit(&self->wait_slice);
    lanes_deinit(&self->lanes);
    free(self->phases.items);
}

static struct error *choose_grid(const struct timeline_report *self, size_t margins,
                                 struct time_grid *grid)
{
    const struct profile *profile = self->report->slice->profile;
    /* Samples of one moment would leave shorter steps empty at random. */
    bool is_clocked = profile->period_unit == UNIT_NANOSECONDS;
    return choose_time_grid(self->report, profile->timeline.begin, profile->timeline.end, margins,
                            is_clocked ? (int64_t)MIN(profile->period, 1e15) : 0, grid);
}

static struct error *write_records(const struct timeline_report *self, struct buffer *out)
{
    struct time_grid grid;
    TRY(choose_grid(self, 0, &grid));
    struct timed_records timed;
    struct records *records = &timed.records;
    timed_records_begin(&timed, self->report, out, &grid);
    AUTO_FREE double *values = allocate(grid.steps, sizeof *values);
    records_list(records, "rows");
    for (size_t i = 0; i < self->shown.count; i++) {
        uint32_t node = self->shown.items[i];
        memset(values, 0, grid.steps * sizeof *values);
        lanes_add(&self->lanes, node, &self->series, &grid, values);
        records_row(records);
        records_node(records, &self->report->slice->nodes->items[node]);
        records_value(records, "total", self->lanes.totals[node]);
        records_series(records, "values", values);
        records_close(records);
    }
    records_close(records);
    write_phase_records(records, &self->phases);
    timed_records_end(&timed);
    return NULL;
}

/* Per nanosecond, so that a short last step is drawn like the others. */
struct drawn_lane {
    const char *name;
    double total;
    double *rates, *wait_rates;
};

static void add_to_lane(const struct timeline_report *self, uint32_t node,
                        const struct time_grid *grid, struct drawn_lane *lane)
{
    lane->total += self->lanes.totals[node];
    lanes_add(&self->lanes, node, &self->series, grid, lane->rates);
    if (self->waits.slice && self->report->slice->view->thread_frames)
        lanes_add(&self->lanes, node, &self->waits, grid, lane->wait_rates);
}

/* Returns the highest. */
static double make_rates(struct drawn_lane *lane, const struct time_grid *grid)
{
    double highest = 0;
    for (size_t step = 0; step < grid->steps; step++) {
        double length = (double)(time_grid_edge(grid, step + 1) - time_grid_edge(grid, step));
        lane->rates[step] /= length;
        lane->wait_rates[step] /= length;
        if (step == 0 || 2 * length > (double)grid->step)
            highest = MAX(highest, fabs(lane->rates[step]));
    }
    return highest;
}

static void write_lane(struct buffer *out, const struct report *report,
                       const struct drawn_lane *lane, size_t steps, double full)
{
    /* A thread that wakes for a moment is still shown as waiting. */
    const double trace = 0.02;
    enum style style = STYLE_PLAIN;
    for (size_t step = 0; step < steps; step++) {
        double share = lane->rates[step] / full;
        bool waits = lane->wait_rates[step] > 0 && fabs(lane->rates[step]) < trace;
        enum style wanted = waits || share < 0 ? STYLE_COOL : STYLE_WARM;
        if (wanted != style) {
            style_end(out, report->options, style);
            style_begin(out, report->options, style = wanted);
        }
        buffer_puts(out, waits ? "·" : block_of(fabs(share)));
    }
    style_end(out, report->options, style);
}

static void write_legend(struct buffer *out, const struct timeline_report *self,
                         const struct time_grid *grid, double full)
{
    const struct report *report = self->report;
    style_begin(out, report->options, STYLE_DIM);
    buffer_printf(out, "A column is %s; █ is ",
                  quantity_format((double)grid->step, UNIT_NANOSECONDS, NULL).text);
    if (slice_metric(report->slice)->unit == UNIT_NANOSECONDS)
        buffer_printf(out, full == 1 ? "all of it" : "%.0f threads", full);
    else
        buffer_puts(out, report_quantity(report, round(full * (double)grid->step)).text);
    if (self->waits.slice && report->slice->view->thread_frames)
        buffer_puts(out, ", and · is waiting");
    buffer_putc(out, '.');
    if (report->slice->profile->origin_count > 1)
        buffer_puts(out, " The runs are laid over each other, each from its start.");
    if (report->slice->profile->timeline.is_thinned)
        buffer_puts(out, " Nearby samples of one stack were joined.");
    style_end(out, report->options, STYLE_DIM);
    buffer_putc(out, '\n');
}

static void tell_layout(const struct timeline_report *self, struct time_grid grid, size_t indent)
{
    struct timeline_layout *layout =
        ((const struct timeline_settings *)self->report->settings)->layout;
    if (!layout)
        return;
    *layout = (struct timeline_layout){grid, indent};
    for (size_t i = 0; i < self->shown.count; i++)
        array_push(&layout->lanes, self->shown.items[i]);
    array_each (phase, &self->phases)
        array_push(&layout->phases, *phase);
}

static struct error *write_text(const struct timeline_report *self, struct buffer *out)
{
    const struct report *report = self->report;
    const id_array *nodes = &self->lanes.nodes;
    size_t shown = self->shown.count, count = shown + (shown < nodes->count);
    AUTO(short_names_deinit) struct short_names names;
    short_names_init(&names, report->slice, self->shown, timeline_width(report->options) / 4);
    AUTO_FREE char *rest = string_format("%zu more", nodes->count - shown);
    AUTO_FREE struct drawn_lane *lanes = allocate_zeroed(count, sizeof *lanes);
    size_t indent = strlen("seconds") + GAP;
    for (size_t i = 0; i < count; i++) {
        lanes[i].name = i < shown ? names.of_node[nodes->items[i]] : rest;
        indent = MAX(indent, display_width(text_of(lanes[i].name)) + GAP);
    }
    int total_width =
        column_width((int)strlen("  99.9 ms"), report_quantity(report, report->slice->scale));
    struct time_grid grid;
    TRY(choose_grid(self, indent + (size_t)total_width, &grid));

    AUTO_FREE double *rates = allocate_zeroed(2 * count * grid.steps, sizeof *rates);
    for (size_t i = 0; i < count; i++) {
        lanes[i].rates = rates + 2 * i * grid.steps;
        lanes[i].wait_rates = lanes[i].rates + grid.steps;
    }
    for (size_t i = 0; i < nodes->count; i++)
        add_to_lane(self, nodes->items[i], &grid, &lanes[MIN(i, shown)]);
    double full = 0;
    for (size_t i = 0; i < count; i++) {
        double highest = make_rates(&lanes[i], &grid);
        full = i < shown ? MAX(full, highest) : full;
    }
    if (slice_metric(report->slice)->unit == UNIT_NANOSECONDS)
        full = MAX(round(full), 1);

    style_heading(out, report);
    write_time_axis(out, report, &grid, indent);
    for (size_t i = 0; i < count; i++) {
        style_cell(out, report->options, i < shown ? STYLE_PLAIN : STYLE_DIM, lanes[i].name,
                   -(int)indent);
        write_lane(out, report, &lanes[i], grid.steps, full);
        style_cell(out, report->options, STYLE_PLAIN, report_quantity(report, lanes[i].total).text,
                   total_width);
        buffer_putc(out, '\n');
    }
    write_phase_marks(out, report, &self->phases, &grid, indent);
    write_legend(out, self, &grid, full);
    buffer_putc(out, '\n');
    write_phase_table(out, report, &self->phases, &grid);
    tell_layout(self, grid, indent);
    return NULL;
}

struct error *report_timeline(const struct report *report, struct buffer *out)
{
    const struct slice *slice = report->slice;
    TRY(profile_require_times(slice->profile));
    AUTO(timeline_report_deinit) struct timeline_report self = {report};
    time_series_init(&self.series, slice);
    if (!self.series.sources && slice->scale != 0)
        return error_create("%s: the metric %s has no times", profile_title(slice->profile),
                            slice_metric(slice)->name);
    uint32_t wait = profile_find_metric(slice->profile, "wait");
    if (wait != NO_ID && strcmp(slice_metric(slice)->name, "cpu") == 0) {
        slice_init_like(&self.wait_slice, slice, wait);
        time_series_init(&self.waits, &self.wait_slice);
    }
    lanes_init(&self.lanes, slice);
    self.shown =
        (struct ids){self.lanes.nodes.items,
                     report_row_count(report->options, self.lanes.nodes.count, TEXT_LANES)};
    find_phases(&self.series, self.waits.slice ? &self.waits : NULL, &self.phases);
    return wants_records(report->options) ? write_records(&self, out) : write_text(&self, out);
}
