/* What the parts of the sampler share, and what it asks of a method of sampling. */
#pragma once

#include "record/sampler/stacks.h"
#include "sources/child.h"

enum { SAMPLES_METRIC, CPU_METRIC, WAIT_METRIC, WALL_METRIC, METRIC_COUNT };

/* What a thread's samples have missed at its end (ledger.h). */
struct last_charge {
    uint32_t identity, last_row; /* the row is NO_ID if it has no sample */
    int64_t time, owed;
    int64_t kernel_above;     /* more than this can only have been hidden by the kernel */
    int64_t waiting, running; /* until the last poll */
    int64_t unseen;           /* the rest of its life, in which it may have run */
};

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

    int64_t charged, overcharged;      /* CPU time, in all; and beyond what threads really used */
    ARRAY(struct last_charge) put_off; /* of threads that were gone before they could be asked */
};

struct method {
    const char *name; /* "perf events" */
    /* The error is only the cause of a refusal. Until it succeeds, nothing is added to the tasks.
     */
    struct error *(*start)(struct sampler *sampler);
    /* Reads what has happened since the last call, also to the child. */
    void (*collect)(struct sampler *sampler);
    /* Whether the thread's end will be reported, and has not been. */
    bool (*awaits_end)(const struct sampler *sampler, const struct thread *thread);
    /* Optional: whether it is we who have the thread standing still. */
    bool (*holds)(const struct sampler *sampler, const struct thread *thread);
    /* Optional: a thread that is not sampled has been using the processor. */
    void (*notice)(struct sampler *sampler, struct thread *thread);
    /* Optional: the CPU time of all threads, also those that have ended. */
    int64_t (*counted)(const struct sampler *sampler);
    /*
     * Called again and again once the recording is over, until it is true: it has let go of the
     * program, and freed `state`. With `must_end` it does so at once.
     */
    bool (*leave)(void *state, bool must_end);
};

extern const struct method perf_events_method, tracing_method;
