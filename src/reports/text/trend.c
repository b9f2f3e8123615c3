#include "reports/text/trend.h"

#include <math.h>

#include "analysis/compare/statistics.h"
#include "base/escape.h"
#include "base/files.h"
#include "model/user_code.h"
#include "reports/records.h"
#include "reports/short_names.h"
#include "reports/style.h"

enum {
    TEXT_ROWS = 15,
    STACKS_SHOWN = 5,
    FRAMES_SHOWN = 12,
    SPARKLINE_WIDTH = 16,
    SHAPE_WIDTH = 10
};
enum trend_column { FIRST, LAST, GROWTH, COLUMNS };

struct trend_table {
    const struct report *report;
    const struct trend *trend;
    const string_array *dumps;
    size_t row_count;
    int widths[COLUMNS];
    int sparkline_width;
};

static struct quantity format_cell(const struct trend_table *table, const struct course *course,
                                   enum trend_column column)
{
    bool is_count = slice_metric(table->report->slice)->unit == UNIT_COUNT;
    if (column == GROWTH)
        return signed_quantity(table->report, is_count ? course->growth : round(course->growth));
    return report_quantity(table->report,
                           course->values[column == FIRST ? 0 : table->dumps->count - 1]);
}

/* From zero, so that a small swing looks small. A long series is averaged down. */
static void write_sparkline(struct buffer *out, const double *values, size_t count)
{
    static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t width = MIN(count, SPARKLINE_WIDTH);
    double heights[SPARKLINE_WIDTH];
    double highest = 0;
    for (size_t i = 0; i < width; i++) {
        size_t start = i * count / width;
        heights[i] = fmax(mean_of(values + start, (i + 1) * count / width - start), 0);
        highest = fmax(highest, heights[i]);
    }
    for (size_t i = 0; i < width; i++)
        buffer_puts(out, levels[highest > 0 ? lround(7 * heights[i] / highest) : 0]);
}

/* "cache.c:42", if both are known. */
static void write_place(struct buffer *out, const struct report *report, uint32_t id)
{
    const struct frame *frame = &report->slice->profile->frames.items[id];
    const char *file = frame_file(report->slice->profile, frame);
    if (!file || !frame->line)
        return;
    style_begin(out, report->options, STYLE_DIM);
    buffer_puts(out, "  ");
    escape_plain(out, path_base(file));
    buffer_printf(out, ":%u", frame->line);
    style_end(out, report->options, STYLE_DIM);
}

static void write_text_row(struct buffer *out, const struct trend_table *table,
                           const struct course *course, const char *name)
{
    static const enum style styles[] = {
        [SHAPE_LEAK] = STYLE_HOT,   [SHAPE_RISING] = STYLE_WARM,  [SHAPE_LEVELS_OFF] = STYLE_PLAIN,
        [SHAPE_STEADY] = STYLE_DIM, [SHAPE_SHRINKS] = STYLE_COOL,
    };
    const struct report *report = table->report;
    enum style style = styles[course->shape];
    for (enum trend_column column = FIRST; column < COLUMNS; column++)
        style_cell(out, report->options, column == GROWTH ? style : STYLE_PLAIN,
                   format_cell(table, course, column).text, table->widths[column]);
    buffer_puts(out, "  ");
    style_begin(out, report->options, style);
    write_sparkline(out, course->values, table->dumps->count);
    buffer_printf(out, "  %-*s", SHAPE_WIDTH, shape_name(course->shape));
    style_end(out, report->options, style);
    buffer_puts(out, "  ");
    style_cell(out, report->options, course->node == NO_ID ? STYLE_BOLD : STYLE_PLAIN, name, 0);
    AUTO_FREE id_array frames = {0};
    if (course->has_callees)
        style_text(out, report->options, STYLE_DIM, "  with callees");
    else if (course->node != NO_ID && report->slice->nodes->granularity == BY_FUNCTION &&
             slice_stack(report->slice, course->sample, &frames))
        write_place(out, report, frames.items[0]);
    buffer_putc(out, '\n');
}

static void write_function(struct buffer *out, const struct report *report, uint32_t frame)
{
    const char *name =
        report->slice->profile->functions.items[view_function(report->slice->view, frame)].name;
    write_short_name(out, name, strstr(name, "::") ? DROP_BOTH : KEEP_ALL);
}

static void write_frame(struct buffer *out, const struct report *report, uint32_t frame)
{
    const struct profile *profile = report->slice->profile;
    enum style style = is_user_code(profile, frame) ? STYLE_PLAIN : STYLE_DIM;
    buffer_puts(out, "    ");
    style_begin(out, report->options, style);
    write_function(out, report, frame);
    style_end(out, report->options, style);
    write_place(out, report, frame);
    buffer_putc(out, '\n');
}

static void write_leak_growth(struct buffer *out, const struct trend_table *table,
                              const struct course *course)
{
    const struct report *report = table->report;
    const struct leaking_part *part = &course->part;
    const double *values = part->values ? part->values : course->values;
    if (course->has_callees) {
        buffer_puts(out, ", with what it calls,");
    } else if (part->values && report->slice->nodes->of_frame[part->frame] != course->node) {
        buffer_puts(out, ", under ");
        write_function(out, report, part->frame);
        buffer_putc(out, ',');
    } else if (part->values) {
        buffer_puts(out, ", in part,");
    }
    buffer_printf(out, " grows by %s a dump",
                  report_quantity(report, course_leak_growth(course)).text);
    if (table->trend->times)
        buffer_printf(out, " (%s a second)",
                      report_quantity(report, trend_growth_per_second(table->trend, values)).text);
    if (part->values)
        buffer_printf(out, " to %s", report_quantity(report, values[table->dumps->count - 1]).text);
    buffer_puts(out, ", most of all here:\n");
}

/* Rust's own backtraces end there too, above a dozen frames of the runtime. */
static bool starts_rust_thread(const struct report *report, uint32_t frame)
{
    const struct profile *profile = report->slice->profile;
    return strstr(profile->functions.items[profile->frames.items[frame].function].name,
                  "__rust_begin_short_backtrace");
}

static void write_leak(struct buffer *out, const struct trend_table *table,
                       const struct course *course, const char *name)
{
    const struct report *report = table->report;
    buffer_putc(out, '\n');
    style_cell(out, report->options, STYLE_BOLD, name, 0);
    write_leak_growth(out, table, course);
    AUTO_FREE id_array frames = {0};
    slice_stack(report->slice, course->sample, &frames);
    size_t shown = 0;
    while (shown < MIN(frames.count, FRAMES_SHOWN) &&
           !(shown && starts_rust_thread(report, frames.items[shown])))
        write_frame(out, report, frames.items[shown++]);
    if (frames.count > shown)
        buffer_printf(out, "    … %zu more callers\n", frames.count - shown);
}

static void write_heading(struct buffer *out, const struct trend_table *table)
{
    const struct report *report = table->report;
    const struct profile *profile = report->slice->profile;
    style_title(out, report);
    buffer_printf(out, " · %zu dumps, ", table->dumps->count);
    escape_plain(out, path_base(table->dumps->items[0]));
    buffer_puts(out, " to ");
    escape_plain(out, path_base(array_last(table->dumps)));
    const double *times = table->trend->times;
    if (times)
        buffer_printf(
            out, ", over %s",
            quantity_format(times[table->dumps->count - 1] * 1e9, UNIT_NANOSECONDS, NULL).text);
    if (profile->kind == PROFILE_HEAP && table->trend->table.sampled)
        buffer_printf(out, " · one sample per %s",
                      quantity_format(profile->period, UNIT_BYTES, NULL).text);
    style_blame(out, report);
    buffer_putc(out, '\n');
    style_begin(out, report->options, STYLE_DIM);
    buffer_printf(out, "%*s%*s%*s  %-*s  %s", table->widths[FIRST], "first", table->widths[LAST],
                  "last", table->widths[GROWTH], "per dump",
                  table->sparkline_width + 2 + SHAPE_WIDTH, "course",
                  granularity_name(report->slice->nodes->granularity));
    style_end(out, report->options, STYLE_DIM);
    buffer_putc(out, '\n');
}

static void write_text(struct buffer *out, struct trend_table *table)
{
    enum { ROOM_FOR_PLACE = 12 };
    const struct trend *trend = table->trend;
    const struct course *rows = trend->rows.items;
    size_t used = (size_t)table->sparkline_width + SHAPE_WIDTH + 6 + ROOM_FOR_PLACE;
    for (enum trend_column column = FIRST; column < COLUMNS; column++) {
        int width = (int)strlen(column == GROWTH ? "  per dump" : "  first");
        width = column_width(width, format_cell(table, &trend->total, column));
        for (size_t i = 0; i < table->row_count; i++)
            width = column_width(width, format_cell(table, &rows[i], column));
        table->widths[column] = width;
        used += (size_t)width;
    }
    AUTO_FREE id_array nodes = {0};
    for (size_t i = 0; i < table->row_count; i++)
        array_push(&nodes, rows[i].node);
    const struct report_options *options = table->report->options;
    AUTO(short_names_deinit) struct short_names names;
    short_names_init(&names, table->report->slice, IDS_OF(&nodes), columns_left(options, used));

    write_heading(out, table);
    write_text_row(out, table, &trend->total, "(total)");
    for (size_t i = 0; i < table->row_count; i++)
        write_text_row(out, table, &rows[i], names.of_node[rows[i].node]);
    if (table->row_count < trend->rows.count) {
        style_begin(out, options, STYLE_DIM);
        buffer_printf(out, "  … %zu more rows; -n 0 shows all\n",
                      trend->rows.count - table->row_count);
        style_end(out, options, STYLE_DIM);
    }
    size_t leaks = 0;
    for (; leaks < MIN(table->row_count, STACKS_SHOWN) && rows[leaks].shape == SHAPE_LEAK; leaks++)
        write_leak(out, table, &rows[leaks], names.of_node[rows[leaks].node]);
    if (!leaks && !trend->cumulative)
        buffer_printf(out, "\nNo %s climbs steadily%s.\n",
                      granularity_name(table->report->slice->nodes->granularity),
                      trend->table.sampled ? " by more than sampling error" : "");
}

static void yield_growth(struct records *records, const struct trend *trend, const double *values,
                         double growth)
{
    records_series(records, "values", values);
    records_value(records, "growth", growth);
    if (trend->times)
        records_value(records, "growth_per_second", trend_growth_per_second(trend, values));
}

static void yield_part(struct records *records, const struct trend *trend,
                       const struct course *course)
{
    const struct nodes *nodes = records->report->slice->nodes;
    if (course->has_callees)
        records_flag(records, "with_callees", true);
    if (course->has_callees || !course->part.values)
        return;
    records_object(records, "part");
    records_node(records, &nodes->items[nodes->of_frame[course->part.frame]]);
    yield_growth(records, trend, course->part.values, course->part.growth);
    records_close(records);
}

static void yield_course(struct records *records, const struct trend *trend,
                         const struct course *course)
{
    yield_growth(records, trend, course->values, course->growth);
    records_flag(records, "leak", course->shape == SHAPE_LEAK);
    records_text(records, "shape", shape_name(course->shape));
}

static void yield_stack(struct records *records, size_t sample)
{
    const struct slice *slice = records->report->slice;
    AUTO_FREE id_array frames = {0};
    slice_stack(slice, sample, &frames);
    records_inner_list(records, "stack", 0);
    array_each (id, &frames) {
        const struct frame *frame = &slice->profile->frames.items[*id];
        const struct function *function =
            &slice->profile->functions.items[view_function(slice->view, *id)];
        records_row(records);
        records_node(records, &(struct node){function->name, function->module,
                                             frame_file(slice->profile, frame), frame->line,
                                             .symbol = function_symbol(function)});
        records_close(records);
    }
    records_close(records);
}

static void write_records(struct buffer *out, const struct trend_table *table)
{
    const struct trend *trend = table->trend;
    struct records records;
    /* The slice's own total would add up the dumps. */
    records_begin(&records, table->report, out,
                  (struct records_layout){"name,module,file,growth,leak,shape",
                                          .series = table->dumps,
                                          .total = &trend->total.values[table->dumps->count - 1]});
    records_wrap(&records);
    records_strings(&records, "dumps", table->dumps);
    if (trend->times) {
        records_wrap(&records);
        records_inner_list(&records, "times", 0);
        for (size_t i = 0; i < table->dumps->count; i++)
            records_number(&records, NULL, trend->times[i]);
        records_close(&records);
    }
    records_object(&records, "overall");
    records_text(&records, "name", "(total)");
    yield_course(&records, trend, &trend->total);
    records_close(&records);
    records_list(&records, "rows");
    for (size_t i = 0; i < table->row_count; i++) {
        const struct course *course = &trend->rows.items[i];
        records_row(&records);
        records_node(&records, &table->report->slice->nodes->items[course->node]);
        yield_course(&records, trend, course);
        yield_part(&records, trend, course);
        yield_stack(&records, course->sample);
        records_close(&records);
    }
    records_end(&records);
}

void report_trend(const struct report *report, const struct trend *trend, const string_array *dumps,
                  struct buffer *out)
{
    struct trend_table table = {report, trend, dumps,
                                report_row_count(report->options, trend->rows.count, TEXT_ROWS),
                                .sparkline_width = (int)MIN(dumps->count, SPARKLINE_WIDTH)};
    if (wants_records(report->options))
        write_records(out, &table);
    else
        write_text(out, &table);
}
