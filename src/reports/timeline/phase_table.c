#include "reports/timeline/phase_table.h"

#include <stdio.h>

#include "reports/short_names.h"
#include "reports/style.h"
#include "reports/timeline/axis.h"

void write_phase_marks(struct buffer *out, const struct report *report, const phase_array *phases,
                       const struct time_grid *grid, size_t indent)
{
    style_cell(out, report->options, STYLE_DIM, "phase  ", (int)indent);
    size_t next = 0;
    for (size_t step = 0; step < grid->steps; step++) {
        /* Phases that begin in one column take the next ones too, so that each has its letter. */
        if (next < phases->count &&
            phases->items[next].begin < time_grid_edge(grid, step) + grid->step / 2)
            style_text(out, report->options, STYLE_BOLD, (char[]){(char)('A' + next++), 0});
        else
            style_text(out, report->options, STYLE_DIM, "─");
    }
    buffer_putc(out, '\n');
}

static struct quantity range_format(const struct phase *phase, const struct time_grid *grid)
{
    struct quantity range;
    snprintf(range.text, sizeof range.text, "%.18s..%.18s", seconds_format(phase->begin, 1).text,
             seconds_format(phase->end, phase->end == grid->end ? grid->step : 1).text);
    return range;
}

static void write_activity(struct buffer *out, const struct report *report,
                           const struct phase *phase, const char *const *names)
{
    if (phase->waiter != NO_ID) {
        style_text(out, report->options, STYLE_COOL, "waiting");
        buffer_printf(out, " in %s", names[phase->waiter]);
        if (phase->waits_in != phase->waiter)
            buffer_printf(out, " → %s", names[phase->waits_in]);
    } else if (phase->hottest == NO_ID) {
        style_text(out, report->options, STYLE_DIM, "nothing");
    } else {
        buffer_printf(out, "%6s %s", percent_format(phase->hottest_value, phase->value).text,
                      names[phase->hottest]);
        if (phase->under != NO_ID) {
            style_text(out, report->options, STYLE_DIM, ", under ");
            buffer_puts(out, names[phase->under]);
        }
    }
}

void write_phase_table(struct buffer *out, const struct report *report, const phase_array *phases,
                       const struct time_grid *grid)
{
    enum { LETTER_WIDTH = 3, WORDS_WIDTH = 17 };
    const struct metric *metric = slice_metric(report->slice);
    int range_width = (int)strlen("--time  "), value_width = (int)strlen("  total");
    int busy_width = metric->unit == UNIT_NANOSECONDS ? (int)strlen("  threads") : 0;
    AUTO_FREE id_array nodes = {0};
    array_each (phase, phases) {
        range_width = column_width(range_width, range_format(phase, grid));
        value_width = column_width(value_width, report_quantity(report, phase->value));
        const uint32_t named[] = {phase->hottest, phase->under, phase->waiter, phase->waits_in};
        for (size_t i = 0; i < COUNT_OF(named); i++)
            if (named[i] != NO_ID)
                array_push(&nodes, named[i]);
    }
    size_t used = (size_t)(LETTER_WIDTH + range_width + value_width + busy_width) + WORDS_WIDTH;
    AUTO(short_names_deinit) struct short_names names;
    short_names_init(&names, report->slice, IDS_OF(&nodes),
                     (columns_left(report->options, used) + 1) / 2);

    style_begin(out, report->options, STYLE_DIM);
    buffer_printf(out, "%*s%-*s%*s%*s  hottest", LETTER_WIDTH, "", range_width, "--time",
                  value_width, "total", busy_width, busy_width ? "threads" : "");
    style_end(out, report->options, STYLE_DIM);
    buffer_putc(out, '\n');
    array_each (phase, phases) {
        char letter[] = {(char)('A' + (phase - phases->items)), 0};
        style_cell(out, report->options, STYLE_BOLD, letter, -LETTER_WIDTH);
        buffer_printf(out, "%-*s", range_width, range_format(phase, grid).text);
        style_cell(out, report->options, STYLE_PLAIN, report_quantity(report, phase->value).text,
                   value_width);
        if (busy_width)
            buffer_printf(out, "%*.1f", busy_width,
                          phase->value / (double)(phase->end - phase->begin));
        buffer_puts(out, "  ");
        write_activity(out, report, phase, names.of_node);
        buffer_putc(out, '\n');
    }
}

static const char *name_of(const struct records *records, uint32_t node)
{
    return node == NO_ID ? NULL : records->report->slice->nodes->items[node].name;
}

void write_phase_records(struct records *records, const phase_array *phases)
{
    records_list(records, "phases");
    array_each (phase, phases) {
        records_row(records);
        records_number(records, "start", (double)phase->begin / 1e9);
        records_number(records, "end", (double)phase->end / 1e9);
        records_value(records, "total", phase->value);
        records_text(records, "hottest", name_of(records, phase->hottest));
        records_value(records, "self", phase->hottest_value);
        records_text(records, "under", name_of(records, phase->under));
        records_text(records, "waiting", name_of(records, phase->waiter));
        records_close(records);
    }
    records_close(records);
}
