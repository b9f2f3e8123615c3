#include "reports/timeline/axis.h"

#include <stdio.h>

#include "reports/style.h"
#include "reports/timeline/settings.h"

enum { USUAL_WIDTH = 100, FEWEST_STEPS = 20, RECORD_STEPS = 100, MOST_STEPS = 100000 };

size_t timeline_width(const struct report_options *options)
{
    return options->width ? options->width : USUAL_WIDTH;
}

struct error *choose_time_grid(const struct report *report, int64_t begin, int64_t end,
                               size_t margins, int64_t least, struct time_grid *grid)
{
    const struct timeline_settings *settings = report->settings;
    size_t columns = MAX(timeline_width(report->options), margins + FEWEST_STEPS) - margins;
    *grid = settings->step
                ? time_grid_of(begin, end, settings->step)
                : time_grid_fit(begin, end, wants_records(report->options) ? RECORD_STEPS : columns,
                                least);
    if (grid->steps <= MOST_STEPS)
        return NULL;
    return error_usage("--step gives %zu steps, and the limit is 100,000; take a longer one, or a "
                       "part of the run with --time",
                       grid->steps);
}

struct quantity seconds_format(int64_t time, int64_t step)
{
    int64_t precision = 1;
    while (precision * 100 <= step)
        precision *= 10;
    int64_t rounded = (time + precision - 1) / precision * precision;
    struct quantity result;
    int length = snprintf(result.text, sizeof result.text, "%.9f", (double)rounded / 1e9);
    while (result.text[length - 1] == '0')
        length--;
    result.text[length - (result.text[length - 1] == '.')] = '\0';
    return result;
}

void write_time_axis(struct buffer *out, const struct report *report, const struct time_grid *grid,
                     size_t indent)
{
    enum { LABEL_EVERY = 10 };
    style_begin(out, report->options, STYLE_DIM);
    buffer_printf(out, "%*s", (int)indent, "seconds  ");
    size_t column = 0;
    for (size_t step = 0; step < grid->steps; step += LABEL_EVERY) {
        if (step < column + (step > 0))
            continue;
        struct quantity label = seconds_format(time_grid_edge(grid, step), grid->step);
        buffer_printf(out, "%*s▏%s", (int)(step - column), "", label.text);
        column = step + 1 + strlen(label.text);
    }
    style_end(out, report->options, STYLE_DIM);
    buffer_putc(out, '\n');
}

const char *block_of(double share)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return blocks[share > 0 ? (size_t)MAX(round(MIN(share, 1) * 8), 1) : 0];
}

void timed_records_begin(struct timed_records *timed, const struct report *report,
                         struct buffer *out, const struct time_grid *grid)
{
    *timed = (struct timed_records){0};
    for (size_t step = 0; step < grid->steps; step++) {
        struct quantity time = seconds_format(time_grid_edge(grid, step), 1);
        array_push(&timed->times, string_pool_add(&timed->strings, text_of(time.text)));
    }
    records_begin(&timed->records, report, out,
                  (struct records_layout){"name,module,file,total", .series = &timed->times});
    records_number(&timed->records, "start", (double)grid->begin / 1e9);
    records_number(&timed->records, "end", (double)grid->end / 1e9);
    records_number(&timed->records, "step", (double)grid->step / 1e9);
}

void timed_records_end(struct timed_records *timed)
{
    records_end(&timed->records);
    string_pool_deinit(&timed->strings);
    free(timed->times.items);
}
