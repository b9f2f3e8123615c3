/*
 * jemalloc's own functions. A block from malloc() may be freed by one, and would pass for a leak.
 *
 * With these in sight, a library that takes them if they are there does so also without jemalloc,
 * and one that is loaded later with a jemalloc of its own comes here. Both must go on working.
 */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "preload/allocator.h"
#include "preload/call_stack.h"
#include "preload/next.h"

void *mallocx(size_t size, int flags);
void *rallocx(void *block, size_t size, int flags);
void dallocx(void *block, int flags);
void sdallocx(void *block, size_t size, int flags);

enum { ALIGNMENT_LOG = 0x3f, ZEROED = 0x40 };

static void *plain_mallocx(size_t size, int flags)
{
    void *block = memalign((size_t)1 << (flags & ALIGNMENT_LOG), size);
    return block && flags & ZEROED ? memset(block, 0, malloc_usable_size(block)) : block;
}

static void *plain_rallocx(void *block, size_t size, int flags)
{
    void *moved = plain_mallocx(size, flags);
    if (moved) {
        size_t old_size = malloc_usable_size(block);
        memcpy(moved, block, old_size < size ? old_size : size);
        free(block);
    }
    return moved;
}

/* What is found while no library has them. */
static void absent(void)
{
}

NEXT_FUNCTION(mallocx, "mallocx", absent);
NEXT_FUNCTION(rallocx, "rallocx", absent);
NEXT_FUNCTION(dallocx, "dallocx", absent);
NEXT_FUNCTION(sdallocx, "sdallocx", absent);

/* All four are settled together, so that one allocator gets all the calls. */
static any_function *settled(struct next_function *function, const void *caller)
{
    struct next_function *all[] = {&next_mallocx, &next_rallocx, &next_dallocx, &next_sdallocx};
    any_function *plain[] = {(any_function *)plain_mallocx, (any_function *)plain_rallocx,
                             (any_function *)free, (any_function *)free};
    if (next_function(function) != absent)
        return function->found;
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        any_function *own = next_seen_from(caller, all[i]->linkage_name);
        all[i]->found = own ? own : plain[i];
    }
    return function->found;
}

#define SETTLED(name) ((__typeof__(&(name)))settled(&next_##name, __builtin_return_address(0)))

EXPORTED COUNTING void *mallocx(size_t size, int flags)
{
    return allocated(SETTLED(mallocx)(size, flags), size);
}

EXPORTED COUNTING void *rallocx(void *block, size_t size, int flags)
{
    struct resizing old = resizing_begin(block);
    return resizing_end(old, SETTLED(rallocx)(block, size, flags), size);
}

EXPORTED void dallocx(void *block, int flags)
{
    freeing(block);
    SETTLED(dallocx)(block, flags);
}

EXPORTED void sdallocx(void *block, size_t size, int flags)
{
    freeing(block);
    SETTLED(sdallocx)(block, size, flags);
}
