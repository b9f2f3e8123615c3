/* --text, --stacks and --collapsed. */
#include "base/containers/sort.h"
#include "base/escape.h"
#include "compat/pprof/values.h"

static void write_filter_effect(const struct pprof_report *report, const char *verb,
                                const char *pattern, double left, struct buffer *out)
{
    if (!pattern)
        return;
    buffer_printf(out, "After %s '", verb);
    escape_plain(out, pattern);
    buffer_printf(out, "': %s %s of %s (%s)\n", pprof_quantity(report, left).text,
                  pprof_unit(report), pprof_quantity(report, report->selection->total).text,
                  pprof_percent(left, report->selection->total).text);
}

void pprof_write_heading(const struct pprof_report *report, const struct pprof_choice *choice,
                         struct buffer *out)
{
    buffer_puts(out, "Total");
    if (choice->thread) {
        buffer_puts(out, " (t");
        escape_plain(out, choice->thread);
        buffer_putc(out, ')');
    }
    buffer_printf(out, ": %s %s\n", pprof_quantity(report, report->selection->total).text,
                  pprof_unit(report));
    write_filter_effect(report, "focusing on", choice->command_focus, report->selection->focused,
                        out);
    write_filter_effect(report, "ignoring", choice->command_ignore, report->selection->shown, out);
}

void pprof_write_table(const struct pprof_report *report, struct buffer *out)
{
    const struct pprof_layout *layout = report->layout;
    AUTO(pprof_table_deinit) struct pprof_table table;
    pprof_table_init(&table, report, layout->cumulative ? PPROF_BY_CUMULATIVE : PPROF_BY_FLAT);
    double running = 0;
    for (size_t row = 0; row < table.order.count && (!layout->rows || row < layout->rows); row++) {
        const struct site_cost *cost = &table.costs[table.order.items[row]];
        running += cost->self;
        buffer_printf(
            out, "%8s %6s %6s %8s %6s ", pprof_quantity(report, cost->self).text,
            pprof_percent(cost->self, table.flat).text, pprof_percent(running, table.flat).text,
            pprof_quantity(report, cost->total).text, pprof_percent(cost->total, table.flat).text);
        escape_plain(out, pprof_key_text(&table.keys, table.order.items[row]));
        buffer_putc(out, '\n');
    }
}

struct pprof_column {
    const struct samples *samples;
    uint32_t metric;
};

static int by_column(const void *context, uint32_t a, uint32_t b)
{
    const struct pprof_column *column = context;
    return COMPARE(samples_values(column->samples, b)[column->metric],
                   samples_values(column->samples, a)[column->metric]);
}

static uint32_t *rows_by(const struct samples *samples, uint32_t metric)
{
    uint32_t *rows = ids_in_order(samples->rows.count);
    sort_ids(rows, samples->rows.count, by_column, &(struct pprof_column){samples, metric});
    return rows;
}

/* "(ADDRESS) FILE:LINE:NAME", or for a leak "ADDRESS NAME FILE:LINE". */
static void write_frame(const struct pprof_names *names, uint32_t location, bool as_leak,
                        struct buffer *line, struct buffer *out)
{
    const struct frame *host = location_host(names->profile, location);
    const char *name = names->short_names[host->function];
    line->size = 0;
    buffer_puts(line, as_leak ? "" : "(");
    pprof_put_address(names->profile, location, line);
    if (as_leak)
        buffer_printf(line, " %s ", name);
    else
        buffer_puts(line, ") ");
    pprof_put_place(host, line);
    if (!as_leak)
        buffer_printf(line, ":%s", name);
    escape_plain(out, buffer_string(line));
    buffer_putc(out, '\n');
}

static void write_leaks(const struct pprof_selection *selection, struct buffer *out)
{
    const struct samples *stacks = &selection->stacks;
    uint32_t bytes = profile_find_metric(selection->slice.profile, "inuse_space");
    uint32_t objects = profile_find_metric(selection->slice.profile, "inuse_objects");
    if (bytes == NO_ID || objects == NO_ID)
        return;
    AUTO(buffer_deinit) struct buffer line = {0};
    AUTO_FREE uint32_t *rows = rows_by(stacks, bytes);
    for (size_t i = 0; i < stacks->rows.count; i++) {
        const double *values = samples_values(stacks, rows[i]);
        buffer_printf(out, "Leak of %s bytes in %s objects allocated from:\n",
                      pprof_integer(values[bytes]).text, pprof_integer(values[objects]).text);
        struct ids stack = samples_stack(stacks, rows[i]);
        for (size_t level = 0; level < stack.count; level++) {
            buffer_puts(out, "\t@ ");
            write_frame(&selection->names, stack.items[level], true, &line, out);
        }
    }
    buffer_putc(out, '\n');
}

void pprof_write_stacks(const struct pprof_report *report, struct buffer *out)
{
    const struct pprof_selection *selection = report->selection;
    const struct samples *stacks = &selection->stacks;
    AUTO(buffer_deinit) struct buffer line = {0};
    AUTO_FREE uint32_t *rows = rows_by(stacks, selection->slice.metric);
    buffer_puts(out, "Stacks:\n\n");
    for (size_t i = 0; i < stacks->rows.count; i++) {
        struct quantity value =
            pprof_integer(pprof_value(selection, samples_values(stacks, rows[i])));
        struct ids stack = samples_stack(stacks, rows[i]);
        for (size_t level = 0; level < stack.count; level++) {
            buffer_printf(out, "%-8s ", level ? "" : value.text);
            write_frame(&selection->names, stack.items[level], false, &line, out);
        }
        buffer_putc(out, '\n');
    }
    write_leaks(selection, out);
}

static uint32_t add_folded_name(struct string_pool *names, const char *full_name, bool is_inlined)
{
    AUTO(buffer_deinit) struct buffer name = {0};
    escape_plain(&name, full_name);
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] == ';')
            name.data[i] = ':';
    buffer_puts(&name, is_inlined ? "[inline]" : "");
    return string_pool_id(names, text_of(buffer_string(&name)));
}

/* Each frame's complete name, escaped, as an id in `names`. */
static uint32_t *name_folded_frames(const struct pprof_names *functions, struct string_pool *names)
{
    const struct profile *profile = functions->profile;
    uint32_t *of_frame = ids_create(profile->frames.count);
    array_reserve(&names->strings, profile->functions.count);
    /* By function: called, then inlined. */
    AUTO_FREE uint32_t *known = ids_create(2 * profile->functions.count);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        size_t function = profile->frames.items[frame].function;
        bool is_inlined = frame_is_inlined(profile, frame);
        uint32_t *id = &known[2 * function + is_inlined];
        if (*id == NO_ID)
            *id = add_folded_name(names, functions->full_names[function], is_inlined);
        of_frame[frame] = *id;
    }
    return of_frame;
}

static void write_folded_stack(const struct string_pool *names, struct ids stack,
                               struct buffer *out)
{
    for (size_t level = stack.count; level-- > 0;) {
        struct text name = names->strings.items[stack.items[level]];
        buffer_add(out, name.data, name.length);
        buffer_putc(out, level ? ';' : ' ');
    }
}

void pprof_write_collapsed(const struct pprof_report *report, struct buffer *out)
{
    const struct pprof_selection *selection = report->selection;
    AUTO(string_pool_deinit) struct string_pool names = {0};
    AUTO_FREE uint32_t *name_of_frame = name_folded_frames(&selection->names, &names);
    AUTO(samples_deinit) struct samples folded = {.metric_count = selection->stacks.metric_count};
    AUTO_FREE id_array frames = {0};
    for (size_t row = 0; row < selection->stacks.rows.count; row++) {
        slice_stack(&selection->slice, row, &frames);
        array_each (frame, &frames)
            *frame = name_of_frame[*frame];
        samples_add(&folded, IDS_OF(&frames), NO_LABELS, samples_values(&selection->stacks, row));
    }
    for (size_t row = 0; row < folded.rows.count; row++) {
        write_folded_stack(&names, samples_stack(&folded, row), out);
        buffer_puts(out, pprof_integer(pprof_value(selection, samples_values(&folded, row))).text);
        buffer_putc(out, '\n');
    }
}
