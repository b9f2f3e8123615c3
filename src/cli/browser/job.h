/* Work on another thread, so that the screen goes on answering. base/cancel.h ends it early. */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* A zeroed one is idle. It must stay in place while it runs. */
struct job {
    pthread_t thread;
    bool has_thread;
    atomic_bool is_busy;
    struct error *(*run)(void *context);
    void *context;
    struct error *error;
};

void job_start(struct job *job, struct error *(*run)(void *context), void *context);
/* Waits for it, and returns what it did. Accepts an idle one. */
MUST_USE struct error *job_finish(struct job *job);
