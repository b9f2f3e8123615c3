/*
 * The sampled blocks that have not been freed. Every free() must ask, so a table of addresses has
 * beside it a filter, one word for each slot, that rules out nearly all others without a lock. A
 * forked child starts with none: what it inherits is counted in its parent.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "preload/system.h"

enum { SHIFT_BITS = 63, FIRST_BIT_AT = 26, SECOND_BIT_AT = 20 };

/* The filter's address, plus how far a hash is shifted to give its slot: they change as one. */
extern HIDDEN const char *_Atomic live_filter;

static inline uint64_t block_hash(const void *block)
{
    return (uintptr_t)block * 0x9e3779b97f4a7c15ULL;
}

/* One test lets about one block in 200 through in vain; a second at another bit, far fewer. */
static inline bool may_be_live(const void *block, int bit_at)
{
    uintptr_t filter = (uintptr_t)atomic_load_explicit(&live_filter, memory_order_acquire);
    _Atomic uint64_t *words = pointer_to(filter & ~(uintptr_t)SHIFT_BITS);
    uint64_t hash = block_hash(block);
    uint64_t word =
        atomic_load_explicit(&words[hash >> (filter & SHIFT_BITS)], memory_order_relaxed);
    return word >> (hash >> bit_at & 63) & 1;
}

/* These need the channel's lock. Adding fails only for lack of memory. */
bool live_blocks_add(const void *block, size_t size);
bool live_blocks_remove(const void *block, size_t *size);

/* Forgets them all. There must be no other thread. */
void live_blocks_reset(void);
