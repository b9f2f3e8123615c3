/* Nests one thread's spans, and charges each moment to the stack of those that cover it. */
#pragma once

#include "formats/viewers/stack_tree.h"

/* The end of a span that the file has not closed. */
#define STILL_OPEN INT64_MAX

/* In nanoseconds. */
struct trace_span {
    int64_t start, end;
    uint32_t location;
    uint32_t order; /* of two alike, the lower holds the other */
};

typedef ARRAY(struct trace_span) span_array;

/* A zeroed one is empty. Both lists are in the order of the file. */
struct thread_spans {
    span_array whole;
    span_array edges; /* beginnings, and ends, whose location is NO_ID */
};

/* What the threads of a file share. */
struct span_sink {
    struct stack_tree tree;
    uint32_t wall_metric, calls_metric;
    int64_t last_time;    /* of the trace: what is still open ends here */
    bool has_inner_first; /* the producer is known to write a span when it ends */
    size_t unclosed_count, unopened_count;
};

/* Uses the spans up. */
MUST_USE struct error *spans_add(struct span_sink *sink, struct thread_spans *spans,
                                 uint32_t labels);
