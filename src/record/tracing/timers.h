/*
 * A timer on each thread's CPU clock. Its signal comes only on the way back to user code, so it
 * interrupts no system call; and it stops the thread for us, who swallow it. The thread has to
 * make its timer itself, so it is sent on an errand of system calls, and then put back as it was.
 */
#pragma once

#include <signal.h>

#include "record/sampler/procfs.h"
#include "record/tracing/tracee.h"

struct dead_timer {
    pid_t pid;
    int timer;
};

struct timers {
    int64_t period;
    /*
     * SIGSTOP cannot be blocked, but would stop the program for good if we were killed. A process
     * that must outlive us gets a signal that is ignored by default.
     */
    bool may_use_stop;
    /* Those of threads that have ended. They count toward the user's limit until they are deleted.
     */
    ARRAY(struct dead_timer) dead;
};

int timer_signal(const struct timers *timers, const struct thread_status *status);
/* How many periods a signal stands for; 0 if it is not from a timer of ours. */
int64_t periods_of_signal(const siginfo_t *signal);

/* Forgets the dead timers of a process that has ended, or begun another program. */
void timers_forget(struct timers *timers, pid_t pid);

enum errand_outcome { ERRAND_RUNS, ERRAND_DONE, ERRAND_POSTPONED, ERRAND_FAILED };

/* For a thread in PTRACE_EVENT_STOP that wants a timer, or is leaving with one. */
enum errand_outcome errand_begin(struct timers *timers, struct tracee *tracee,
                                 const struct thread_status *status);
/* At each stop in a system call. Once it is over, the thread must pass through another pause. */
enum errand_outcome errand_continue(struct timers *timers, struct tracee *tracee);
void errand_end(struct tracee *tracee);
