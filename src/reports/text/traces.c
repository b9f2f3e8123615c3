#include "reports/text/traces.h"

#include <math.h>

#include "base/containers/sort.h"
#include "base/escape.h"
#include "reports/abridge.h"
#include "reports/records.h"
#include "reports/short_names.h"
#include "reports/style.h"
#include "reports/text/labels.h"

enum { TEXT_TRACES = 10, MIN_VALUE_WIDTH = 11, PERCENT_WIDTH = 8 };

/* It keeps a sample rather than a copy of the stack, which would double the profile's memory. */
struct trace {
    size_t row;
    double value, count;
};

struct traces {
    const struct slice *slice;
    ARRAY(struct trace) list;
    id_array order;
    const struct stack_walk *walk;
    id_array *frames; /* scratch */
};

static uint32_t labels_of(const struct slice *slice, size_t row)
{
    return slice->samples->rows.items[row].labels;
}

static bool is_current_trace(const void *opaque, uint32_t id)
{
    const struct traces *traces = opaque;
    const struct slice *slice = traces->slice;
    const id_array *current = &traces->walk->frames;
    size_t row = traces->list.items[id].row;
    slice_stack(slice, row, traces->frames);
    bool same = labels_of(slice, row) == labels_of(slice, traces->walk->row) &&
                traces->frames->count == current->count;
    for (size_t i = 0; same && i < current->count; i++)
        same = slice->nodes->of_frame[current->items[i]] ==
               slice->nodes->of_frame[traces->frames->items[i]];
    return same;
}

static int by_value(const void *context, uint32_t a, uint32_t b)
{
    const struct trace *list = context;
    return COMPARE(fabs(list[b].value), fabs(list[a].value));
}

static void collect(struct traces *traces)
{
    AUTO(index_deinit) struct index index = {0};
    bool takes_mean = traces->slice->view->options.mean;
    uint32_t counted = mean_count_metric(traces->slice);
    struct stack_walk walk = {.slice = traces->slice, .visits_zeros = takes_mean};
    array_reserve(&traces->list, 1);
    for (traces->walk = &walk; stack_walk_next(&walk);) {
        uint64_t hash = hash_word(labels_of(traces->slice, walk.row));
        array_each (frame, &walk.frames)
            hash = hash_add(hash, traces->slice->nodes->of_frame[*frame]);
        uint32_t id = index_intern(&index, hash, is_current_trace, traces, traces->list.count);
        if (id == traces->list.count)
            array_push(&traces->list, (struct trace){walk.row, 0});
        traces->list.items[id].value += walk.value;
        traces->list.items[id].count += samples_values(traces->slice->samples, walk.row)[counted];
    }
    traces->walk = NULL;
    array_each (trace, &traces->list)
        trace->value = takes_mean ? mean_per_count(trace->value, trace->count) : trace->value;
    for (uint32_t id = 0; id < traces->list.count; id++)
        if (traces->list.items[id].value != 0)
            array_push(&traces->order, id);
    sort_ids(traces->order.items, traces->order.count, by_value, traces->list.items);
}

/* The trace at a position in the order, with its frames left in `traces->frames`. */
static const struct trace *trace_at(const struct traces *traces, size_t position)
{
    const struct trace *trace = &traces->list.items[traces->order.items[position]];
    slice_stack(traces->slice, trace->row, traces->frames);
    return trace;
}

static struct ids label_ids(const struct slice *slice, const struct trace *trace)
{
    uint32_t set = labels_of(slice, trace->row);
    return set == NO_LABELS ? (struct ids){0} : sequences_get(&slice->profile->label_sets, set);
}

/* "key=value key=value", for the caller to free. */
static char *describe_labels(const struct slice *slice, const struct trace *trace, size_t limit)
{
    struct buffer text = {0};
    struct ids labels = label_ids(slice, trace);
    for (size_t i = 0; i < labels.count; i++) {
        buffer_puts(&text, i ? " " : "");
        describe_label(&text, &slice->profile->labels.items[labels.items[i]], limit);
    }
    return buffer_release(&text);
}

struct trace_layout {
    int value_width;
    struct short_names names;
};

static void write_frames(struct buffer *out, const struct report *report, const id_array *frames,
                         const struct trace_layout *layout)
{
    const struct slice *slice = report->slice;
    for (size_t i = 0, end = 0; i < frames->count; i = end) {
        uint32_t node = slice->nodes->of_frame[frames->items[i]];
        while (end < frames->count && slice->nodes->of_frame[frames->items[end]] == node)
            end++;
        buffer_repeat(out, ' ', 2 + (i ? layout->value_width + PERCENT_WIDTH : 0));
        style_cell(out, report->options, i ? STYLE_PLAIN : STYLE_BOLD, layout->names.of_node[node],
                   0);
        style_begin(out, report->options, STYLE_DIM);
        if (end - i > 1)
            buffer_printf(out, " ×%zu", end - i);
        else if (frame_is_inlined(slice->profile, frames->items[i]))
            buffer_puts(out, " (inlined)");
        style_end(out, report->options, STYLE_DIM);
        buffer_putc(out, '\n');
    }
}

static void write_trace(struct buffer *out, const struct report *report, const struct trace *trace,
                        const id_array *frames, const struct trace_layout *layout)
{
    const struct report_options *options = report->options;
    buffer_putc(out, '\n');
    style_cell(out, options, STYLE_BOLD, report_quantity(report, trace->value).text,
               layout->value_width);
    style_cell(out, options, STYLE_BOLD, percent_format(trace->value, report_whole(report)).text,
               PERCENT_WIDTH);
    write_frames(out, report, frames, layout);
    AUTO_FREE char *labels = describe_labels(report->slice, trace, LONGEST_SHOWN_TEXT);
    if (!*labels)
        return;
    buffer_repeat(out, ' ', layout->value_width + PERCENT_WIDTH + 2);
    style_begin(out, options, STYLE_COOL);
    buffer_putc(out, '[');
    escape_plain(out, labels);
    buffer_putc(out, ']');
    style_end(out, options, STYLE_COOL);
    buffer_putc(out, '\n');
}

static void plan_layout(struct trace_layout *layout, const struct report *report,
                        const struct traces *traces, size_t count)
{
    const struct slice *slice = traces->slice;
    AUTO_FREE bool *listed = allocate_zeroed(slice->nodes->count, sizeof *listed);
    AUTO_FREE id_array nodes = {0};
    for (size_t i = 0; i < count; i++) {
        const struct trace *trace = trace_at(traces, i);
        layout->value_width =
            column_width(layout->value_width, report_quantity(report, trace->value));
        array_each (frame, traces->frames) {
            if (!listed[slice->nodes->of_frame[*frame]])
                array_push(&nodes, slice->nodes->of_frame[*frame]);
            listed[slice->nodes->of_frame[*frame]] = true;
        }
    }
    size_t used = (size_t)layout->value_width + PERCENT_WIDTH + strlen("   (inlined)");
    short_names_init(&layout->names, slice, IDS_OF(&nodes), columns_left(report->options, used));
}

static void write_text(struct buffer *out, const struct report *report, const struct traces *traces,
                       size_t count)
{
    struct trace_layout layout = {.value_width = MIN_VALUE_WIDTH};
    plan_layout(&layout, report, traces, count);
    style_heading(out, report);
    for (size_t i = 0; i < count; i++)
        write_trace(out, report, trace_at(traces, i), traces->frames, &layout);
    short_names_deinit(&layout.names);

    double rest = 0;
    for (size_t i = count; i < traces->order.count; i++)
        rest += traces->list.items[traces->order.items[i]].value;
    style_begin(out, report->options, STYLE_DIM);
    if (count < traces->order.count && report->slice->view->options.mean)
        buffer_printf(out, "\n  … %zu more stacks; -n 0 shows all\n", traces->order.count - count);
    else if (count < traces->order.count)
        buffer_printf(out, "\n  … %zu more stacks with %s (%s); -n 0 shows all\n",
                      traces->order.count - count, report_quantity(report, rest).text,
                      percent_format(rest, report->slice->whole).text);
    if (report->slice->basis == BASIS_ESTIMATED)
        buffer_puts(out, "\n  ~ Estimated: each call happened, but a whole stack need not have.\n");
    style_end(out, report->options, STYLE_DIM);
}

static void yield_trace(struct records *records, const struct trace *trace, const id_array *frames)
{
    const struct slice *slice = records->report->slice;
    struct ids labels = label_ids(slice, trace);
    records_inner_list(records, "labels", 0);
    for (size_t i = 0; i < labels.count; i++) {
        records_row(records);
        records_label(records, &slice->profile->labels.items[labels.items[i]]);
        records_close(records);
    }
    records_close(records);
    records_inner_list(records, "frames", 0);
    array_each (frame, frames) {
        records_row(records);
        records_node(records, &slice->nodes->items[slice->nodes->of_frame[*frame]]);
        records_close(records);
    }
    records_close(records);
    records_close(records);
}

/* In a flat table the labels are one cell, and so is the stack, root first. */
static void yield_flat_trace(struct records *records, const struct trace *trace,
                             const id_array *frames)
{
    const struct slice *slice = records->report->slice;
    AUTO_FREE string_array names = {0};
    for (size_t i = frames->count; i--;)
        array_push(&names, slice->nodes->items[slice->nodes->of_frame[frames->items[i]]].name);
    AUTO_FREE char *labels = describe_labels(slice, trace, SIZE_MAX);
    records_text(records, "labels", labels);
    records_strings(records, "stack", &names);
    records_close(records);
}

static void write_records(struct buffer *out, const struct report *report,
                          const struct traces *traces, size_t count)
{
    struct records records;
    records_begin(&records, report, out, (struct records_layout){"value,labels,stack"});
    records_list(&records, "rows");
    for (size_t i = 0; i < count; i++) {
        const struct trace *trace = trace_at(traces, i);
        records_row(&records);
        records_value(&records, "value", trace->value);
        (records.is_flat ? yield_flat_trace : yield_trace)(&records, trace, traces->frames);
    }
    records_end(&records);
}

struct error *report_traces(const struct report *report, struct buffer *out)
{
    const struct slice *slice = report->slice;

    AUTO_FREE id_array frames = {0};
    struct traces traces = {.slice = slice, .frames = &frames};
    collect(&traces);
    size_t count = report_row_count(report->options, traces.order.count, TEXT_TRACES);

    (wants_records(report->options) ? write_records : write_text)(out, report, &traces, count);
    free(traces.list.items);
    free(traces.order.items);
    return NULL;
}
