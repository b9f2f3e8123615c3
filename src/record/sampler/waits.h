/*
 * Waiting time, without privileges. The scheduler's counters say how long a thread was blocked;
 * polling /proc says where. Nothing stops or signals the thread.
 */
#pragma once

#include "record/sampler/state.h"

/* Looks at the threads that are due, and finishes those that had ended by the last call. */
void poll_threads(struct sampler *sampler);
/* Charges all that is left of the thread's time, and removes it. */
void finish_thread(struct sampler *sampler, struct thread *thread, int64_t time);
/* A thread that calls exec takes the id of its process's first, which has ended. */
void succeed_leader(struct sampler *sampler, struct thread *thread, int64_t time);
/* The thread is now its process's only one, and runs another program. */
void follow_exec(struct sampler *sampler, struct thread *thread, int64_t time);

/* The mean time between polls. */
#define POLL_INTERVAL (4L * MILLISECOND)
