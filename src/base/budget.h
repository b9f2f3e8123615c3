/*
 * The two limits on an input: its size in bytes, and one budget for all that it unfolds into.
 *
 * A few bytes can stand for gigabytes, by compression or by referring to one thing many times.
 * While a budget is open, the memory that its thread takes is charged to it as it is allocated.
 * What unfolds without taking memory, such as a stack that many samples share, is charged by
 * budget_spend() at the size it would have written out.
 *
 * `max_size` is the user's --max-size, which sets the first limit and lifts the second.
 */
#pragma once

#include "base/error.h"

enum { DEFAULT_MAX_INPUT_SIZE = 0 };

/* For an input that is held in memory, and for one that is read as a stream. */
uint64_t input_size_limit(uint64_t max_size);
uint64_t stream_size_limit(uint64_t max_size);
/* "WHAT the limit of N bytes; raise it with --max-size", where `what` is such as "larger than". */
NEW_ERROR struct error *error_over_size_limit(const char *what, uint64_t limit);

struct budget {
    struct memory_account account;
    struct memory_account *outer;
};

/* `budget` must stay in place. Use it as `AUTO(budget_close) struct budget budget;`. */
void budget_open(struct budget *budget, const char *input, uint64_t stored_size, uint64_t max_size);
void budget_close(struct budget *budget);

/* These are about the thread's open budget. Without one, nothing is limited. */

/* Charges `bytes`, which may be 0, and fails once the budget is spent. */
MUST_USE struct error *budget_spend(uint64_t bytes);
/* How many bytes something may decompress to. */
uint64_t budget_room(uint64_t max_size);

static inline struct error *budget_spend_frames(uint64_t count)
{
    return budget_spend(count * sizeof(uint32_t));
}

static inline bool budget_is_spent(void)
{
    return memory_account && memory_account->taken > memory_account->limit;
}
