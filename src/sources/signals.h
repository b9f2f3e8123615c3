/*
 * While the user's program runs, the signals that would end or stop us are held, so that they can
 * be passed on to it and we outlive it.
 */
#pragma once

#include <signal.h>

#include "base/memory.h"

struct signal_guard {
    sigset_t held, mask_before;
    struct sigaction child_action_before;
    int interruption; /* the last signal that asked us to end; 0 if none has */

    /* A process in our group that only holds the same signals, and says which it has had. */
    pid_t witness;
    int witness_channel;
};

/* Threads that are started afterwards hold the signals too. */
void signal_guard_init(struct signal_guard *guard);
/* Also notes in `interruption` what has arrived meanwhile. */
void signal_guard_deinit(struct signal_guard *guard);

struct held_signal {
    int number; /* 0 if none came in time */
    pid_t sender;
    bool reached_group; /* as a terminal's keys do; so the program has had it too */
};

struct held_signal signal_guard_take(struct signal_guard *guard, int64_t nanoseconds);

static inline bool is_job_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* Stops us by such a signal, until we are continued. */
void stop_ourselves(int number);
