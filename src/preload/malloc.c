/* malloc() and its relatives. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "preload/allocator.h"
#include "preload/call_stack.h"
#include "preload/next.h"
#include "preload/sampler.h"

void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);

static void *refuse(void)
{
    errno = ENOMEM;
    return NULL;
}

NEXT_FUNCTION(malloc, "malloc", refuse);
NEXT_FUNCTION(calloc, "calloc", refuse);
NEXT_FUNCTION(free, "free", refuse);
NEXT_FUNCTION(realloc, "realloc", refuse);
NEXT_FUNCTION(reallocarray, "reallocarray", refuse);
NEXT_FUNCTION(posix_memalign, "posix_memalign", NULL);
NEXT_FUNCTION(aligned_alloc, "aligned_alloc", refuse);
NEXT_FUNCTION(memalign, "memalign", refuse);
NEXT_FUNCTION(valloc, "valloc", refuse);
NEXT_FUNCTION(free_sized, "free_sized", free);
NEXT_FUNCTION(free_aligned_sized, "free_aligned_sized", free);

uintptr_t allocator_address(void)
{
    return (uintptr_t)NEXT(malloc);
}

EXPORTED COUNTING void *malloc(size_t size)
{
    return allocated(NEXT(malloc)(size), size);
}

EXPORTED COUNTING void *calloc(size_t count, size_t size)
{
    return allocated(NEXT(calloc)(count, size), count * size);
}

EXPORTED COUNTING void *aligned_alloc(size_t alignment, size_t size)
{
    return allocated(NEXT(aligned_alloc)(alignment, size), size);
}

EXPORTED COUNTING void *memalign(size_t alignment, size_t size)
{
    return allocated(NEXT(memalign)(alignment, size), size);
}

EXPORTED COUNTING void *valloc(size_t size)
{
    return allocated(NEXT(valloc)(size), size);
}

#ifdef __GLIBC__
NEXT_FUNCTION(pvalloc, "pvalloc", refuse);

EXPORTED COUNTING void *pvalloc(size_t size)
{
    return allocated(NEXT(pvalloc)(size), size);
}
#endif

EXPORTED COUNTING int posix_memalign(void **block, size_t alignment, size_t size)
{
    int failure = NEXT(posix_memalign)(block, alignment, size);
    if (!failure)
        allocated(*block, size);
    return failure;
}

EXPORTED void free(void *block)
{
    freeing(block);
    NEXT(free)(block);
}

EXPORTED void free_sized(void *block, size_t size)
{
    freeing(block);
    NEXT(free_sized)(block, size);
}

EXPORTED void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    freeing(block);
    NEXT(free_aligned_sized)(block, alignment, size);
}

EXPORTED COUNTING void *realloc(void *block, size_t size)
{
    struct resizing old = resizing_begin(block);
    return resizing_end(old, NEXT(realloc)(block, size), size);
}

EXPORTED COUNTING void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return refuse();
    struct resizing old = resizing_begin(block);
    return resizing_end(old, NEXT(reallocarray)(block, count, size), total);
}
