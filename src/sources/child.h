/*
 * Runs the user's program. It keeps our standard streams, process group and signal dispositions.
 * Signals that would end us go to it instead, so that we outlive it and can save its profile.
 */
#pragma once

#include <signal.h>

#include "base/containers/array.h"
#include "base/error.h"

/* A copy of our environment, to change. It owns its strings. */
void environment_init(string_array *environment);
PRINTF(3)
void environment_set(string_array *environment, const char *name, const char *format, ...);
/* NULL if it is not set. */
const char *environment_get(const string_array *environment, const char *name);

/* While one is in force, Ctrl-C and the like wait for child_wait() to pass them on. */
struct signal_guard {
    sigset_t held, mask_before;
    struct sigaction child_action_before;
    int interruption; /* the last signal that asked us to stop; 0 if none has */
};

void signal_guard_init(struct signal_guard *guard);
/* Also notes in `interruption` what arrived since the child ended. */
void signal_guard_deinit(struct signal_guard *guard);

struct child {
    const char *path;
    pid_t pid;   /* 0 once it has been waited for */
    int channel; /* lets it start, and brings back why it could not */

    int exit_status; /* as a shell reports it: 128 plus the number of a fatal signal */
    int signal;      /* that ended it, or 0 */
    double user_time, system_time; /* nanoseconds, with the children that it waited for */
    /* Bytes, of the largest of those. It is at least what the process had from us before its exec.
     */
    uint64_t peak_rss;
};

/* Creates the process, which waits for child_start(). `argv` ends with NULL. */
MUST_USE struct error *child_create(struct child *child, const char *path, const char *const *argv,
                                    const string_array *environment,
                                    const struct signal_guard *guard);
MUST_USE struct error *child_start(struct child *child);
/* True once it has ended; false after a fraction of a second in which it has not. */
bool child_wait(struct child *child, struct signal_guard *guard);
/* Ends a process that was never started. Accepts a zeroed child. */
void child_deinit(struct child *child);
