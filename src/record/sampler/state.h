/* What the parts of the sampler share, and what it asks of a method of sampling. */
#pragma once

#include "record/sampler/stacks.h"
#include "sources/child.h"

enum { SAMPLES_METRIC, CPU_METRIC, WAIT_METRIC, WALL_METRIC, METRIC_COUNT };

struct sampler {
    /* Until the end, a sample's `labels` is the number of its thread's identity. */
    struct profile *profile;
    struct tasks tasks;
    struct stack_reader stacks;
    struct warnings *warnings;
    struct child *child; /* NULL when attached */
    pid_t target;
    int64_t started_at, polled_at;

    const struct method *method;
    void *state; /* the method's */
    /* The method sets these. */
    int64_t period;      /* the wish, until then; 0 for none */
    int64_t timer_count; /* that a thread may be sampled by */
    bool sees_kernel;
    bool samples_come_late; /* those of a long system call come when it returns */
    uint64_t lost_samples;

    int64_t charged, overcharged; /* CPU time, in all; and beyond what threads really used */
};

struct method {
    const char *name; /* "perf events" */
    /* The error is only the cause of a refusal. Until it succeeds, nothing is added to the tasks.
     */
    struct error *(*start)(struct sampler *sampler);
    /* Reads what has happened since the last call, also to the child. */
    void (*collect)(struct sampler *sampler);
    /* Optional: whether it is we who have the thread standing still. */
    bool (*holds)(const struct sampler *sampler, const struct thread *thread);
    /* Optional: a thread that is not sampled has been using the processor. */
    void (*notice)(struct sampler *sampler, struct thread *thread);
    /*
     * Called again and again once the recording is over, until it is true: it has let go of the
     * program, and freed `state`. With `must_end` it does so at once.
     */
    bool (*leave)(void *state, bool must_end);
};

extern const struct method perf_events_method, tracing_method;
