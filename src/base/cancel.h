/*
 * The flag by which Ctrl-C ends one command of a shell. Long loops stop early once it is set, and
 * no output is committed, so what they leave unfinished is never seen.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* A signal handler may set it. */
extern atomic_bool cancel_requested;

static inline bool is_cancelled(void)
{
    return atomic_load_explicit(&cancel_requested, memory_order_relaxed);
}
