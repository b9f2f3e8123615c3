/*
 * Puts time into the profile. Samples are held against the CPU time that the kernel counted for
 * each thread; what they miss goes to [kernel] or [unsampled], so that the total is true.
 */
#pragma once

#include "record/sampler/state.h"

/* The row of the stack that was just read, which is emptied. */
uint32_t ledger_row(struct sampler *sampler, const struct thread *thread);
/* `count` samples of that stack, which stand for the `length` before `time`. */
void ledger_add_samples(struct sampler *sampler, struct thread *thread, int64_t time, int64_t count,
                        int64_t length);
void ledger_add_wait(struct sampler *sampler, uint32_t row, int64_t start, int64_t length);

/* How much of a reading of the thread's CPU time is not in the profile yet. */
int64_t ledger_owed(const struct thread *thread, int64_t running);
/* Charges what the samples have missed up to the last poll. All of those must have been added. */
void ledger_settle(struct sampler *sampler, struct thread *thread, int64_t now);
/* The same for all of a thread's life, or of the recording. It may have run for `unseen` more. */
void ledger_close(struct sampler *sampler, struct thread *thread, int64_t now, int64_t unseen);
/* Charges `owed` in place of what the record says. */
void ledger_charge_last(struct sampler *sampler, const struct last_charge *last, int64_t owed,
                        int64_t system_time);
/* Charges to no thread what is still missing from `used`. */
void ledger_close_all(struct sampler *sampler, int64_t used, int64_t now);

/* Says that a process cannot be sampled, `because` "it is ...". */
void warn_unsampled(struct sampler *sampler, const struct thread *thread, const char *because);
