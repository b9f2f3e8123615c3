/* A Chrome trace's events, gathered by thread. They come in no order, so none is understood yet. */
#pragma once

#include "formats/chrome/spans.h"
#include "formats/viewers/v8.h"

struct trace_thread {
    uint32_t pid, tid; /* in the trace's `ids`, since they can be any text */
    const char *name, *process_name;
    struct thread_spans spans;
    id_array open_sources; /* positions among the whole spans */
    int64_t sampled_until;
};

/* A part of a V8 run. */
struct trace_piece {
    uint64_t run; /* the same for all its pieces */
    double time;
    uint32_t order, thread;
    bool is_first; /* it comes from the thread that was sampled; the rest from the sampler's */
    struct v8_run part;
};

/* An entry of the outermost "samples", as Hermes writes them. */
struct trace_sample {
    int64_t time;
    double weight;
    uint32_t thread, node;
};

struct chrome_trace {
    struct profile *profile;
    struct string_pool ids;
    struct map thread_of_ids;
    ARRAY(struct trace_thread) threads;
    uint32_t event_count;

    struct span_sink sink;
    struct v8_reader v8;
    ARRAY(struct trace_piece) pieces;
    ARRAY(struct trace_sample) samples;
    struct stack_tree frames; /* of those samples */
    struct map frame_of_id;
};

void trace_deinit(struct chrome_trace *trace);
/* `trace` must be zeroed. */
MUST_USE struct error *trace_read(struct chrome_trace *trace, const struct input *input,
                                  struct profile *profile);

static inline struct text trace_id(const struct chrome_trace *trace, uint32_t id)
{
    return trace->ids.strings.items[id];
}
