/* What the wrappers of the allocator's functions share. */
#pragma once

#include "preload/sampler.h"

/* Some address in the code of the allocator in use. */
uintptr_t allocator_address(void);

/* A block that changes its size is freed and allocated anew, unless that fails. */
struct resizing {
    const void *sampled; /* or NULL */
    size_t size;
};

static inline __attribute__((always_inline)) struct resizing resizing_begin(const void *block)
{
    struct resizing old = {0};
    if (may_be_live(block, FIRST_BIT_AT) && sampler_forget(block, &old.size))
        old.sampled = block;
    return old;
}

static inline __attribute__((always_inline)) void *resizing_end(struct resizing old, void *block,
                                                                size_t size)
{
    if (old.sampled && !block && size)
        sampler_restore(old.sampled, old.size);
    return allocated(block, size);
}
