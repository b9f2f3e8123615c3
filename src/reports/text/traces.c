#include "reports/text/traces.h"

#include <math.h>

#include "analysis/graph/mean.h"
#include "base/escape.h"
#include "base/sort.h"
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
    const struct view *view;
    ARRAY(struct trace) list;
    id_array order;
    const struct stack_walk *walk;
    id_array *frames; /* scratch */
};

static uint32_t labels_of(const struct view *view, size_t row)
{
    return view->samples->rows.items[row].labels;
}

static bool is_current_trace(const void *opaque, uint32_t id)
{
    const struct traces *traces = opaque;
    const struct view *view = traces->view;
    const id_array *current = &traces->walk->frames;
    size_t row = traces->list.items[id].row;
    view_stack(view, row, traces->frames);
    bool same = labels_of(view, row) == labels_of(view, traces->walk->row) &&
                traces->frames->count == current->count;
    for (size_t i = 0; same && i < current->count; i++)
        same =
            view->node_of_frame[current->items[i]] == view->node_of_frame[traces->frames->items[i]];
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
    bool takes_mean = traces->view->options.mean;
    uint32_t counted = mean_count_metric(traces->view);
    struct stack_walk walk = {.view = traces->view, .visits_zeros = takes_mean};
    array_reserve(&traces->list, 1);
    for (traces->walk = &walk; stack_walk_next(&walk);) {
        uint64_t hash = hash_word(labels_of(traces->view, walk.row));
        array_each (frame, &walk.frames)
            hash = hash_add(hash, traces->view->node_of_frame[*frame]);
        uint32_t id = index_intern(&index, hash, is_current_trace, traces, traces->list.count);
        if (id == traces->list.count)
            array_push(&traces->list, (struct trace){walk.row, 0});
        traces->list.items[id].value += walk.value;
        traces->list.items[id].count += samples_values(traces->view->samples, walk.row)[counted];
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
    view_stack(traces->view, trace->row, traces->frames);
    return trace;
}

static struct ids label_ids(const struct view *view, const struct trace *trace)
{
    uint32_t set = labels_of(view, trace->row);
    return set == NO_LABELS ? (struct ids){0} : sequences_get(&view->profile->label_sets, set);
}

/* "key=value key=value", for the caller to free. */
static char *describe_labels(const struct view *view, const struct trace *trace, size_t limit)
{
    struct buffer text = {0};
    struct ids labels = label_ids(view, trace);
    for (size_t i = 0; i < labels.count; i++) {
        buffer_puts(&text, i ? " " : "");
        describe_label(&text, &view->profile->labels.items[labels.items[i]], limit);
    }
    return buffer_release(&text);
}

struct layout {
    int value_width;
    struct short_names names;
};

static void write_frames(struct buffer *out, const struct report *report, const id_array *frames,
                         const struct layout *layout)
{
    const struct view *view = report->view;
    for (size_t i = 0, end = 0; i < frames->count; i = end) {
        uint32_t node = view->node_of_frame[frames->items[i]];
        while (end < frames->count && view->node_of_frame[frames->items[end]] == node)
            end++;
        buffer_repeat(out, ' ', 2 + (i ? layout->value_width + PERCENT_WIDTH : 0));
        style_cell(out, report->options, i ? STYLE_PLAIN : STYLE_BOLD, layout->names.of_node[node],
                   0);
        style_begin(out, report->options, STYLE_DIM);
        if (end - i > 1)
            buffer_printf(out, " ×%zu", end - i);
        else if (frame_is_inlined(view->profile, frames->items[i]))
            buffer_puts(out, " (inlined)");
        style_end(out, report->options, STYLE_DIM);
        buffer_putc(out, '\n');
    }
}

static void write_trace(struct buffer *out, const struct report *report, const struct trace *trace,
                        const id_array *frames, const struct layout *layout)
{
    const struct report_options *options = report->options;
    buffer_putc(out, '\n');
    style_cell(out, options, STYLE_BOLD, report_quantity(report, trace->value).text,
               layout->value_width);
    style_cell(out, options, STYLE_BOLD, percent_format(trace->value, report_whole(report)).text,
               PERCENT_WIDTH);
    write_frames(out, report, frames, layout);
    AUTO_FREE char *labels = describe_labels(report->view, trace, LONGEST_SHOWN_TEXT);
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

static void plan_layout(struct layout *layout, const struct report *report,
                        const struct traces *traces, size_t count)
{
    const struct view *view = traces->view;
    AUTO_FREE bool *listed = allocate_zeroed(view->nodes.count, sizeof *listed);
    AUTO_FREE id_array nodes = {0};
    for (size_t i = 0; i < count; i++) {
        const struct trace *trace = trace_at(traces, i);
        layout->value_width =
            column_width(layout->value_width, report_quantity(report, trace->value));
        array_each (frame, traces->frames) {
            if (!listed[view->node_of_frame[*frame]])
                array_push(&nodes, view->node_of_frame[*frame]);
            listed[view->node_of_frame[*frame]] = true;
        }
    }
    size_t used = (size_t)layout->value_width + PERCENT_WIDTH + strlen("   (inlined)");
    short_names_init(&layout->names, view, IDS_OF(&nodes), columns_left(report->options, used));
}

static void write_text(struct buffer *out, const struct report *report, const struct traces *traces,
                       size_t count)
{
    struct layout layout = {.value_width = MIN_VALUE_WIDTH};
    plan_layout(&layout, report, traces, count);
    style_heading(out, report);
    for (size_t i = 0; i < count; i++)
        write_trace(out, report, trace_at(traces, i), traces->frames, &layout);
    short_names_deinit(&layout.names);

    double rest = 0;
    for (size_t i = count; i < traces->order.count; i++)
        rest += traces->list.items[traces->order.items[i]].value;
    style_begin(out, report->options, STYLE_DIM);
    if (count < traces->order.count && report->view->options.mean)
        buffer_printf(out, "\n  … %zu more stacks; -n 0 shows all\n", traces->order.count - count);
    else if (count < traces->order.count)
        buffer_printf(out, "\n  … %zu more stacks with %s (%s); -n 0 shows all\n",
                      traces->order.count - count, report_quantity(report, rest).text,
                      percent_format(rest, report->view->scale).text);
    if (report->view->basis == BASIS_ESTIMATED)
        buffer_puts(out, "\n  ~ Estimated: each call happened, but a whole stack need not have.\n");
    style_end(out, report->options, STYLE_DIM);
}

static void write_json_trace(struct buffer *out, const struct view *view, const struct trace *trace,
                             const id_array *frames)
{
    buffer_puts(out, "{\"value\": ");
    write_value(out, view, trace->value);
    buffer_puts(out, ", \"labels\": [");
    struct ids labels = label_ids(view, trace);
    for (size_t i = 0; i < labels.count; i++) {
        buffer_puts(out, i ? ", {" : "{");
        json_label(out, &view->profile->labels.items[labels.items[i]]);
        buffer_putc(out, '}');
    }
    buffer_puts(out, "], \"frames\": [");
    array_each (frame, frames) {
        buffer_puts(out, frame == frames->items ? "{" : ", {");
        json_node(out, &view->nodes.items[view->node_of_frame[*frame]]);
        buffer_putc(out, '}');
    }
    buffer_puts(out, "]}");
}

static void write_csv_trace(struct buffer *out, const struct view *view, const struct trace *trace,
                            const id_array *frames)
{
    AUTO_FREE string_array names = {0};
    for (size_t i = frames->count; i--;)
        array_push(&names, view->nodes.items[view->node_of_frame[frames->items[i]]].name);
    AUTO_FREE char *labels = describe_labels(view, trace, SIZE_MAX);
    write_value(out, view, trace->value);
    buffer_putc(out, ',');
    escape_csv(out, labels);
    buffer_putc(out, ',');
    escape_csv_list(out, names.items, names.count);
    buffer_putc(out, '\n');
}

struct error *report_traces(const struct report *report, struct buffer *out)
{
    const struct view *view = report->view;

    AUTO_FREE id_array frames = {0};
    struct traces traces = {.view = view, .frames = &frames};
    collect(&traces);
    size_t count = report_row_count(report->options, traces.order.count, TEXT_TRACES);

    if (report->options->format == FORMAT_JSON) {
        json_begin_rows(out, view);
        for (size_t i = 0; i < count; i++) {
            json_item(out, i);
            write_json_trace(out, view, trace_at(&traces, i), &frames);
        }
        json_end(out, report->warnings);
    } else if (report->options->format == FORMAT_CSV) {
        buffer_puts(out, "value,labels,stack\n");
        for (size_t i = 0; i < count; i++)
            write_csv_trace(out, view, trace_at(&traces, i), &frames);
    } else {
        write_text(out, report, &traces, count);
    }
    free(traces.list.items);
    free(traces.order.items);
    return NULL;
}
