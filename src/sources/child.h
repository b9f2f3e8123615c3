/*
 * Runs the user's program. It keeps our standard streams, process group and signal dispositions.
 * Signals that would end us go to it instead, so that we outlive it and can save its profile.
 */
#pragma once

#include "base/containers/array.h"
#include "base/error.h"
#include "sources/signals.h"

/* A copy of our environment, to change. It owns its strings. */
void environment_init(string_array *environment);
PRINTF(3)
void environment_set(string_array *environment, const char *name, const char *format, ...);
/* NULL if it is not set. */
const char *environment_get(const string_array *environment, const char *name);

struct child {
    const char *path;
    pid_t pid;   /* 0 once it has been waited for */
    int channel; /* lets it start, and brings back why it could not */
    bool has_started, has_ended;
    int stop_signal; /* that stopped it, until we have followed */
    int stop_asked;  /* the signal by which we were asked to stop, until we have */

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

/* The parts of child_wait(), for a caller with a loop of its own. */
void child_pass_on(struct child *child, struct held_signal signal);
/* Sets `has_ended` or `stop_signal`. What /proc says of it stays until child_reap(). */
void child_look(struct child *child);
/* Stops us if job control has stopped it, since the shell watches only us. */
void child_follow_stop(struct child *child);
void child_reap(struct child *child);

/* Ends a process that was never started. Accepts a zeroed child. */
void child_deinit(struct child *child);
