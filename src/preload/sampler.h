/*
 * The heap sampler, which `record --heap` preloads into a program. Its functions in malloc.c,
 * new.c and mmap.c forward to the program's own allocator, and report here what happened.
 *
 * Each thread counts requested bytes down from a random, exponentially distributed start, and
 * samples the block in which they run out. So a block of s bytes is sampled with the probability
 * 1 - exp(-s / sample_bytes), whatever came before it. That also holds if bytes are counted twice,
 * as when operator new calls malloc: a sample that falls in the inner call is just left out.
 */
#pragma once

#include "preload/events.h"
#include "preload/live_blocks.h"
#include "preload/this_thread.h"

/* Set by own_jemalloc.c. The pages that such a jemalloc maps are then in its own profile. */
extern HIDDEN atomic_bool jemalloc_profiles_itself;

/* None of these changes errno. */

bool sampler_is_on(void);
void *sampler_consider(void *block, size_t size);
/* Before the block is freed, or another thread could get its address first. True if sampled. */
bool sampler_forget(const void *block, size_t *size);
/* The block that sampler_forget() was told of is still there. */
void sampler_restore(const void *block, size_t size);

struct page_range {
    const void *start;
    size_t length;
};

/* `allocator` is any function of the one in use; the pages that it maps for itself do not count. */
void sampler_note_pages(enum heap_event_kind kind, struct page_range pages, uintptr_t allocator);
/* Nobody else reports from before `move` is called until its outcome has been reported. */
typedef void *page_mover(void *context);
void *sampler_move_pages(struct page_range old, size_t length, page_mover *move, void *context);

void sampler_note_exit(void);
void sampler_note_unloading(void);

/* Returns `block`, which may be NULL. It is no tail call: a COUNTING frame must stay in sight. */
static inline __attribute__((always_inline)) void *allocated(void *block, size_t size)
{
    if (LIKELY(size < this_thread.bytes_left)) {
        this_thread.bytes_left -= size;
        return block;
    }
    block = sampler_consider(block, size);
    __asm__ volatile("");
    return block;
}

static inline __attribute__((always_inline)) void freeing(const void *block)
{
    if (!LIKELY(!may_be_live(block, FIRST_BIT_AT)))
        sampler_forget(block, NULL);
}
