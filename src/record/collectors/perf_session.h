/*
 * `perf record` attached to one of our children. Were perf to start the program itself, it would
 * kill it on Ctrl-C, and its own CPU time would count as the program's.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct perf_options {
    const char *program; /* perf's path */
    const char *output;
    const char *call_graph; /* as perf's --call-graph */
    size_t frequency;
};

/* A zeroed one is not running. */
struct perf_session {
    pid_t pid;
    int control, complaints;
};

/* Returns once perf is sampling `target` and whatever that starts. */
MUST_USE struct error *perf_session_start(struct perf_session *session,
                                          const struct perf_options *options, pid_t target);
/* Waits until the file is complete. Accepts a session that is not running. */
MUST_USE struct error *perf_session_stop(struct perf_session *session);
