/*
 * Under perf events, a thread is usually gone before it can be asked for its last milliseconds.
 * Their sum is known. Each thread gets a part by how long it went unseen, and by how busy the polls
 * found the threads of its name, so that short threads which only sleep are not blamed.
 */
#pragma once

#include "record/sampler/state.h"

/* `used` is the CPU time of all threads. */
void charge_unseen_time(struct sampler *sampler, int64_t used);
