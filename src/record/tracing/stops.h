/* What a tracer knows, and its answer to each way in which a traced thread can stop or end. */
#pragma once

#include "record/sampler/state.h"
#include "record/tracing/timers.h"

struct tracer {
    struct sampler *sampler; /* NULL once the recording is over */
    struct child *child;     /* NULL when attached */
    ARRAY(struct tracee *) tracees;
    struct map position_of_tid;
    struct timers timers;
    uint64_t shared_filters;
    int64_t leaving_since;
    bool is_out_of_patience; /* with repairs that keep us from leaving */
};

struct tracee *tracer_find(const struct tracer *tracer, pid_t tid);
NEVER_NULL struct tracee *tracer_add(struct tracer *tracer, pid_t pid, pid_t tid);
/* The last one takes its position. */
void tracer_remove(struct tracer *tracer, struct tracee *tracee);

/* Makes it stop soon. False if it is no longer ours. */
bool ask_to_pause(struct tracee *tracee);
/* Answers every stop and end that is waiting. False if no thread is traced any more. */
bool answer_stops(struct tracer *tracer);
