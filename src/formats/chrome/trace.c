#include "formats/chrome/trace.h"

void trace_deinit(struct chrome_trace *trace)
{
    string_pool_deinit(&trace->ids);
    map_deinit(&trace->thread_of_ids);
    array_each (thread, &trace->threads) {
        free(thread->spans.whole.items);
        free(thread->spans.edges.items);
        free(thread->open_sources.items);
    }
    free(trace->threads.items);
    stack_tree_deinit(&trace->sink.tree);
    v8_reader_deinit(&trace->v8);
    array_each (piece, &trace->pieces)
        v8_run_deinit(&piece->part);
    free(trace->pieces.items);
    free(trace->samples.items);
    stack_tree_deinit(&trace->frames);
    map_deinit(&trace->frame_of_id);
}

/* Times are in microseconds. */
struct trace_event {
    char phase;
    const char *name;
    double time, length, weight;
    uint32_t pid, tid, id, frame; /* in the trace's `ids`; or NO_ID */

    /* Of its arguments. */
    const char *given_name, *detail;
    bool is_average;
    struct v8_run part;
};

static void event_deinit(struct trace_event *event)
{
    v8_run_deinit(&event->part);
}

static uint32_t read_id(struct chrome_trace *trace, const struct json *json)
{
    return json_text(json).length ? string_pool_id(&trace->ids, json_text(json)) : NO_ID;
}

static void read_data(struct chrome_trace *trace, struct json *json, struct v8_run *part)
{
    json_each_member (json) {
        if (json_at(json, "cpuProfile"))
            json_each_member (json)
                v8_read_member(&trace->v8, json, part);
        else if (json_at(json, "timeDeltas") || json_at(json, "startTime") ||
                 json_at(json, "endTime"))
            v8_read_member(&trace->v8, json, part);
    }
}

static void read_arguments(struct chrome_trace *trace, struct json *json, struct trace_event *event)
{
    json_each_member (json) {
        if (json_at(json, "name"))
            event->given_name = json_name(json, trace->profile);
        else if (json_at(json, "detail"))
            event->detail = json_name(json, trace->profile);
        else if (json_at(json, "avg ms"))
            event->is_average = true;
        else if (json_at(json, "data"))
            read_data(trace, json, &event->part);
    }
}

static struct trace_event read_event(struct chrome_trace *trace, struct json *json)
{
    struct trace_event event = {0, NULL, NAN, NAN, NAN, NO_ID, NO_ID, NO_ID, NO_ID};
    json_each_member (json) {
        if (json_at(json, "ph") && json_text(json).length == 1)
            event.phase = json_text(json).data[0];
        else if (json_at(json, "name"))
            event.name = json_name(json, trace->profile);
        else if (json_at(json, "ts"))
            event.time = json_real(json);
        else if (json_at(json, "dur"))
            event.length = json_real(json);
        else if (json_at(json, "pid"))
            event.pid = read_id(trace, json);
        else if (json_at(json, "tid"))
            event.tid = read_id(trace, json);
        else if (json_at(json, "id"))
            event.id = read_id(trace, json);
        else if (json_at(json, "sf"))
            event.frame = read_id(trace, json);
        else if (json_at(json, "weight"))
            event.weight = json_real(json);
        else if (json_at(json, "args"))
            read_arguments(trace, json, &event);
    }
    return event;
}

/* uftrace gives a main thread no id of its own. */
static uint32_t thread_of(struct chrome_trace *trace, const struct trace_event *event)
{
    uint32_t tid = event->tid == NO_ID ? event->pid : event->tid;
    uint32_t *thread = map_slot(&trace->thread_of_ids, map_pair(event->pid, tid));
    if (*thread == NO_ID) {
        *thread = (uint32_t)trace->threads.count;
        array_push(&trace->threads,
                   (struct trace_thread){event->pid, tid, .sampled_until = INT64_MIN});
    }
    return *thread;
}

static bool is_named(const struct trace_event *event, const char *name)
{
    return event->name && strcmp(event->name, name) == 0;
}

/* Clang names a phase, and as its detail what that worked on: a call inlined in the phase. */
static uint32_t location_of(struct profile *profile, const char *name, const char *detail)
{
    struct frame frames[2] = {0};
    size_t count = 0;
    if (detail)
        frames[count++].function = profile_add_function(profile, (struct function){detail});
    frames[count++].function = profile_add_function(profile, (struct function){name});
    return profile_add_named_location(profile, (struct address){.module = NO_ID}, frames, count);
}

static void add_span(struct chrome_trace *trace, const struct trace_event *event)
{
    uint32_t id = thread_of(trace, event);
    struct trace_thread *thread = &trace->threads.items[id];
    struct trace_span span = {whole_nanoseconds(event->time * 1000), STILL_OPEN, NO_ID,
                              trace->event_count};
    if (event->phase == 'X' && event->length >= 0)
        span.end = span.start + whole_nanoseconds(event->length * 1000);
    trace->sink.last_time =
        MAX(trace->sink.last_time, span.end == STILL_OPEN ? span.start : span.end);
    if (event->phase == 'e') {
        if (thread->open_sources.count) {
            uint32_t position = thread->open_sources.items[--thread->open_sources.count];
            struct trace_span *source = &thread->spans.whole.items[position];
            source->end = MAX(span.start, source->start);
        }
        return;
    }
    if (event->phase != 'E')
        span.location = location_of(trace->profile, event->name, event->detail);
    if (event->phase == 'b')
        array_push(&thread->open_sources, (uint32_t)thread->spans.whole.count);
    bool is_edge = event->phase == 'B' || event->phase == 'E';
    span_array *list = is_edge ? &thread->spans.edges : &thread->spans.whole;
    array_push(list, span);
}

static void add_piece(struct chrome_trace *trace, struct trace_event *event)
{
    bool is_whole = is_named(event, "CpuProfile");
    uint64_t run =
        is_whole ? map_pair(NO_ID - 1, trace->event_count) : map_pair(event->pid, event->id);
    uint32_t thread = thread_of(trace, event);
    array_push(&trace->pieces,
               (struct trace_piece){run, isnan(event->time) ? 0 : event->time, trace->event_count,
                                    thread, !is_named(event, "ProfileChunk"), event->part});
    event->part = (struct v8_run){0};
}

static void add_name(struct chrome_trace *trace, struct trace_event *event)
{
    bool is_process = is_named(event, "process_name");
    event->tid = is_process ? event->pid : event->tid;
    uint32_t thread = thread_of(trace, event);
    if (is_process)
        trace->threads.items[thread].process_name = event->given_name;
    else if (is_named(event, "thread_name"))
        trace->threads.items[thread].name = event->given_name;
}

static void add_event(struct chrome_trace *trace, struct trace_event *event)
{
    char phase = event->phase;
    /* Other asynchronous spans are on no thread's stack. */
    bool is_span = phase == 'X' || phase == 'B' || phase == 'E' ||
                   ((phase == 'b' || phase == 'e') && is_named(event, "Source"));
    if (phase == 'M')
        add_name(trace, event);
    else if (event->is_average && event->name && starts_with(event->name, "Total "))
        trace->sink.has_inner_first = true; /* Clang's summary of the other spans */
    else if (is_span && !isnan(event->time))
        add_span(trace, event);
    else if ((phase == 'P' && (is_named(event, "Profile") || is_named(event, "ProfileChunk"))) ||
             (is_named(event, "CpuProfile") && event->part.has_nodes))
        add_piece(trace, event);
}

/* Returns whether the JSON failed between two events, if at all. */
static bool read_events(struct chrome_trace *trace, struct json *json)
{
    json_each_item (json) {
        AUTO(event_deinit) struct trace_event event = read_event(trace, json);
        if (json->error)
            return false;
        add_event(trace, &event);
        trace->event_count++;
    }
    return true;
}

static uint32_t frame_with_id(struct chrome_trace *trace, uint32_t id)
{
    if (id == NO_ID)
        return NO_ID;
    uint32_t *node = map_slot(&trace->frame_of_id, id);
    if (*node == NO_ID)
        *node = stack_tree_add(&trace->frames, (struct tree_link){NO_ID, NO_ID});
    return *node;
}

static void read_frames(struct chrome_trace *trace, struct json *json)
{
    json_each_member (json) {
        uint32_t node = frame_with_id(trace, string_pool_id(&trace->ids, json_member_name(json)));
        struct tree_link link = {NO_ID, NO_ID};
        json_each_member (json) {
            if (json_at(json, "parent"))
                link.parent = frame_with_id(trace, read_id(trace, json));
            else if (json_at(json, "name"))
                link.location = location_of(trace->profile, json_name(json, trace->profile), NULL);
        }
        trace->frames.nodes.items[node].link = link;
    }
}

static void read_samples(struct chrome_trace *trace, struct json *json)
{
    json_each_item (json) {
        AUTO(event_deinit) struct trace_event event = read_event(trace, json);
        struct trace_sample sample = {whole_nanoseconds(event.time * 1000),
                                      isnan(event.weight) ? 1 : event.weight,
                                      thread_of(trace, &event), frame_with_id(trace, event.frame)};
        if (!json->error)
            array_push(&trace->samples, sample);
    }
}

struct error *trace_read(struct chrome_trace *trace, const struct input *input,
                         struct profile *profile)
{
    trace->profile = trace->v8.profile = trace->frames.profile = profile;
    trace->sink = (struct span_sink){.tree.profile = profile, .last_time = INT64_MIN};
    AUTO(json_deinit) struct json json;
    json_open(&json, input);
    /* A bare list need not be closed, so that a program can write it until it dies. */
    bool may_stop = json_is(&json, JSON_ARRAY) && read_events(trace, &json);
    json_each_member (&json) {
        if (json_at(&json, "traceEvents"))
            may_stop = read_events(trace, &json) && json_only_closes(&json);
        else if (json_at(&json, "stackFrames"))
            read_frames(trace, &json);
        else if (json_at(&json, "samples"))
            read_samples(trace, &json);
    }
    struct error *error = json_finish(&json, input);
    if (!error || !trace->event_count)
        return error;
    if (may_stop && (json.is_cut || json_only_closes(&json)))
        error_destroy(error);
    else if (json.is_cut)
        input_warn_truncated(input, error);
    else
        return error;
    return NULL;
}
