/* The pages that a program maps for itself. These calls are slow anyway, so none is left out. */
#undef _FILE_OFFSET_BITS /* mmap() and mmap64() are both wanted */
#undef _TIME_BITS
#include <stdarg.h>

#include "preload/allocator.h"
#include "preload/call_stack.h"
#include "preload/next.h"

NEXT_FUNCTION(mmap, "mmap", NULL);

NEXT_FUNCTION(munmap, "munmap", NULL);
NEXT_FUNCTION(mremap, "mremap", NULL);
NEXT_FUNCTION(mprotect, "mprotect", NULL);

static inline __attribute__((always_inline)) void note(enum heap_event_kind kind, const void *start,
                                                       size_t length)
{
    sampler_note_pages(kind, (struct page_range){start, length}, allocator_address());
    __asm__ volatile("");
}

/* A runtime takes pages out of its reservation with MAP_FIXED, and may leave MAP_NORESERVE on. */
static inline __attribute__((always_inline)) void *mapped(void *start, size_t length,
                                                          int protection, int flags)
{
    bool is_used = protection & PROT_WRITE && (!(flags & MAP_NORESERVE) || flags & MAP_FIXED);
    if (start != MAP_FAILED && flags & MAP_ANONYMOUS)
        note(is_used ? HEAP_MAP : HEAP_RESERVE, start, length);
    else if (start != MAP_FAILED && flags & MAP_FIXED)
        note(HEAP_UNMAP, start, length);
    return start;
}

EXPORTED COUNTING void *mmap(void *start, size_t length, int protection, int flags, int fd,
                             off_t offset)
{
    return mapped(NEXT(mmap)(start, length, protection, flags, fd, offset), length, protection,
                  flags);
}

#ifdef __GLIBC__
NEXT_FUNCTION(mmap64, "mmap64", NULL);

EXPORTED COUNTING void *mmap64(void *start, size_t length, int protection, int flags, int fd,
                               off64_t offset)
{
    return mapped(NEXT(mmap64)(start, length, protection, flags, fd, offset), length, protection,
                  flags);
}
#endif

EXPORTED int munmap(void *start, size_t length)
{
    if ((uintptr_t)start % (uintptr_t)getpagesize() == 0) /* else it will fail */
        note(HEAP_UNMAP, start, length);
    return NEXT(munmap)(start, length);
}

/* Pages that can still be read or run keep what was written to them. */
EXPORTED COUNTING int mprotect(void *start, size_t length, int protection)
{
    int result = NEXT(mprotect)(start, length, protection);
    if (result == 0 && (protection & PROT_WRITE || protection == PROT_NONE))
        note(protection ? HEAP_COMMIT : HEAP_DECOMMIT, start, length);
    return result;
}

struct remapping {
    void *start, *wanted;
    size_t old_length, length;
    int flags;
};

static void *remap(void *context)
{
    const struct remapping *call = context;
    return NEXT(mremap)(call->start, call->old_length, call->length, call->flags, call->wanted);
}

EXPORTED COUNTING void *mremap(void *start, size_t old_length, size_t length, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    struct remapping call = {start, flags & ~MREMAP_MAYMOVE ? va_arg(more, void *) : NULL,
                             old_length, length, flags};
    va_end(more);
    return sampler_move_pages((struct page_range){start, old_length}, length, remap, &call);
}
