/*
 * Chrome's trace events, from Clang's -ftime-trace, uftrace, DevTools and many others. Spans and
 * samples cover the same time, so each kind has metrics of its own.
 */
#include "formats/chrome/trace.h"
#include "formats/named.h"
#include "model/threads.h"

static bool recognize_chrome(const struct input *input)
{
    return json_has(input, ".ph") || json_has(input, "traceEvents") ||
           json_has(input, "metadata.dataOrigin");
}

static const struct trace_thread *main_thread(const struct chrome_trace *trace, uint32_t pid)
{
    static const struct trace_thread none;
    uint32_t id = map_get(&trace->thread_of_ids, map_pair(pid, pid));
    return id == NO_ID ? &none : &trace->threads.items[id];
}

/* uftrace's names are "[ID] NAME". NULL for any other. */
static const char *after_id(const struct chrome_trace *trace, const char *name, uint32_t id)
{
    enum { LONGEST = 64 };
    struct text rest = text_of(name && !is_longer_than(name, LONGEST) ? name : "");
    if (id == NO_ID || !text_take(&rest, "[") ||
        !text_equal(text_take_until(&rest, ']'), trace_id(trace, id)))
        return NULL;
    return profile_text(trace->profile, text_trim(rest));
}

/* An id that is no number is a name. */
static int64_t number_or_name(const struct chrome_trace *trace, uint32_t id, const char **name)
{
    uint64_t number;
    if (id != NO_ID && text_to_u64(trace_id(trace, id), &number) && number <= INT64_MAX)
        return (int64_t)number;
    if (id != NO_ID && !*name)
        *name = profile_text(trace->profile, trace_id(trace, id));
    return -1;
}

static uint32_t labels_of(const struct chrome_trace *trace, const struct trace_thread *thread)
{
    const char *process = main_thread(trace, thread->pid)->process_name;
    const char *plain = after_id(trace, process, thread->pid);
    process = plain ? plain : process;
    /* uftrace names each thread as if it were a process. */
    const char *name = after_id(trace, main_thread(trace, thread->tid)->name, thread->tid);
    name = name ? name : thread->name;
    int64_t pid = number_or_name(trace, thread->pid, &process);
    int64_t tid = number_or_name(trace, thread->tid, &name);
    return profile_add_thread(trace->profile, process, pid, name, tid);
}

static struct error *add_spans(struct chrome_trace *trace, const uint32_t *labels,
                               const struct input *input)
{
    struct span_sink *sink = &trace->sink;
    sink->wall_metric = profile_add_metric(trace->profile, "wall", UNIT_NANOSECONDS);
    sink->calls_metric = profile_add_metric(trace->profile, "calls", UNIT_COUNT);
    for (size_t i = 0; i < trace->threads.count; i++)
        TRY(spans_add(sink, &trace->threads.items[i].spans, labels[i]));
    if (sink->unclosed_count)
        warnings_note(input->warnings, "%s: %zu spans never end, and count until the trace does",
                      input->name, sink->unclosed_count);
    if (sink->unopened_count)
        warnings_note(input->warnings, "%s: %zu spans end but never began, and are left out",
                      input->name, sink->unopened_count);
    return NULL;
}

static struct error *add_samples(struct chrome_trace *trace, const uint32_t *labels)
{
    struct profile *profile = trace->profile;
    profile->default_metric = (uint32_t)profile->metrics.count;
    add_named_metric(profile, "samples", NULL);
    array_each (sample, &trace->samples) {
        struct timed_cost cost = {sample->time, NO_ID, profile->default_metric, sample->weight};
        TRY(stack_tree_row(&trace->frames, sample->node, labels[sample->thread], &cost.row));
        row_add_timed(profile, cost);
    }
    return NULL;
}

static int by_run_and_time(const void *left, const void *right)
{
    const struct trace_piece *a = left, *b = right;
    int order = COMPARE(a->run, b->run);
    order = order ? order : COMPARE(b->is_first, a->is_first);
    order = order ? order : COMPARE(a->time, b->time);
    return order ? order : COMPARE(a->order, b->order);
}

static int by_start(const void *left, const void *right)
{
    const struct trace_piece *a = left, *b = right;
    int order = COMPARE(a->part.start, b->part.start);
    return order ? order : COMPARE(a->order, b->order);
}

/* Leaves one piece for each run, which holds all of it. */
static void join_pieces(struct chrome_trace *trace)
{
    struct trace_piece *pieces = trace->pieces.items;
    qsort(pieces, trace->pieces.count, sizeof *pieces, by_run_and_time);
    size_t count = 0;
    array_each (piece, &trace->pieces) {
        if (count && pieces[count - 1].run == piece->run) {
            v8_run_append(&pieces[count - 1].part, &piece->part);
            continue;
        }
        if (!piece->part.start && !piece->part.is_nested) { /* a piece is written as it ends */
            piece->part.start = piece->time;
            array_each (delta, &piece->part.deltas)
                piece->part.start -= isnan(*delta) ? 0 : *delta;
        }
        pieces[count++] = *piece;
    }
    trace->pieces.count = count;
    qsort(pieces, count, sizeof *pieces, by_start);
}

/* Two profilers can sample one thread at once, as Node's tracing and --cpu-prof do. */
static struct error *add_runs(struct chrome_trace *trace, const uint32_t *labels)
{
    join_pieces(trace);
    array_each (piece, &trace->pieces)
        TRY(v8_add_run(&trace->v8, &piece->part, labels[piece->thread],
                       &trace->threads.items[piece->thread].sampled_until));
    return NULL;
}

static struct error *read_chrome(const struct input *input, struct profile *profile)
{
    AUTO(trace_deinit) struct chrome_trace trace = {0};
    TRY(trace_read(&trace, input, profile));
    bool has_runs = false;
    array_each (piece, &trace.pieces)
        has_runs |= piece->part.samples.count || piece->part.nodes.count;
    bool has_spans = trace.sink.last_time != INT64_MIN;
    if (!has_spans && !has_runs && !trace.samples.count)
        return error_create("none of the Chrome trace's %u events is a span or a sample",
                            trace.event_count);
    AUTO_FREE uint32_t *labels = ids_create(trace.threads.count);
    for (size_t i = 0; i < trace.threads.count; i++)
        labels[i] = labels_of(&trace, &trace.threads.items[i]);

    if (has_runs)
        v8_begin(&trace.v8);
    if (has_spans)
        TRY(add_spans(&trace, labels, input));
    if (trace.samples.count)
        TRY(add_samples(&trace, labels));
    if (has_runs) {
        TRY(add_runs(&trace, labels));
        TRY(v8_finish(&trace.v8, input));
    }
    if (has_spans && (has_runs || trace.samples.count))
        warnings_note(input->warnings,
                      "%s: it has both samples and spans; the spans are the metric wall",
                      input->name);
    profile->duration = profile->timeline.end - profile->timeline.begin;
    return NULL;
}

const struct format chrome_format = {"chrome-trace", "Chrome trace events", recognize_chrome,
                                     read_chrome,    .reads_streams = true, .is_text = true};
