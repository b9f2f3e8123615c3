/*
 * The twenty forms of operator new and delete. jemalloc and tcmalloc have their own, which never
 * call malloc(). Nothing is left to undo while they run, so their exceptions may pass through.
 *
 * A C program has none to forward to, yet the C++ libraries that it loads later come here. They
 * get stand-ins that do what the standard's would.
 */
#include <malloc.h>
#include <stdlib.h>

#include "preload/call_stack.h"
#include "preload/next.h"
#include "preload/sampler.h"

#if __SIZEOF_SIZE_T__ == 8
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

typedef void *plain_new(size_t size);

/* The program may replace the first forms, and the others must then lead to those. */
static plain_new *replaced_new;
static void (*replaced_delete)(void *block);

__attribute__((constructor)) static void find_replacements(void)
{
    replaced_new = (plain_new *)program_definition("_Znw" SIZE);
    replaced_delete = (void (*)(void *))program_definition("_ZdlPv");
}

static void *try_new(size_t size)
{
    return replaced_new ? replaced_new(size) : malloc(size ? size : 1);
}

static void *try_aligned_new(size_t size, size_t alignment)
{
    return memalign(alignment, size ? size : 1);
}

static void plain_delete(void *block)
{
    (replaced_delete ? replaced_delete : free)(block);
}

/* Only the caller's C++ library can run its new-handler and throw std::bad_alloc. */
static any_function *callers_own(const void *caller, const char *symbol)
{
    any_function *own = next_seen_from(caller, symbol);
    if (!own)
        abort();
    return own;
}

#define FORM(type, name, symbol, stand_in, parameters) \
    NEXT_FUNCTION(name, symbol, stand_in);             \
    EXPORTED type name parameters __asm__(symbol)

/* NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters and arguments */
#define THROWING_NEW(name, symbol, stand_in, parameters, arguments)                             \
    FORM(void *, name, symbol, stand_in, parameters);                                           \
    COUNTING void *name parameters                                                              \
    {                                                                                           \
        void *block = NEXT(name) arguments;                                                     \
        if (!LIKELY(block))                                                                     \
            block =                                                                             \
                ((__typeof__(&name))callers_own(__builtin_return_address(0), symbol))arguments; \
        return allocated(block, size);                                                          \
    }

#define QUIET_NEW(name, symbol, stand_in, parameters, arguments) \
    FORM(void *, name, symbol, stand_in, parameters);            \
    COUNTING void *name parameters                               \
    {                                                            \
        return allocated(NEXT(name) arguments, size);            \
    }

#define DELETE(name, symbol, stand_in, parameters, arguments) \
    FORM(void, name, symbol, stand_in, parameters);           \
    void name parameters                                      \
    {                                                         \
        freeing(block);                                       \
        NEXT(name) arguments;                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define ALL_FORMS(of, new, delete)                                                            \
    THROWING_NEW(new_##of, new SIZE, try_new, (size_t size), (size))                          \
    THROWING_NEW(new_aligned_##of, new SIZE ALIGNED, try_aligned_new,                         \
                 (size_t size, size_t alignment), (size, alignment))                          \
    QUIET_NEW(new_nothrow_##of, new SIZE NOTHROW, try_new, (size_t size, const void *tag),    \
              (size, tag))                                                                    \
    QUIET_NEW(new_aligned_nothrow_##of, new SIZE ALIGNED NOTHROW, try_aligned_new,            \
              (size_t size, size_t alignment, const void *tag), (size, alignment, tag))       \
    DELETE(delete_##of, delete, plain_delete, (void *block), (block))                         \
    DELETE(delete_sized_##of, delete SIZE, plain_delete, (void *block, size_t size),          \
           (block, size))                                                                     \
    DELETE(delete_nothrow_##of, delete NOTHROW, plain_delete, (void *block, const void *tag), \
           (block, tag))                                                                      \
    DELETE(delete_aligned_##of, delete ALIGNED, free, (void *block, size_t alignment),        \
           (block, alignment))                                                                \
    DELETE(delete_sized_aligned_##of, delete SIZE ALIGNED, free,                              \
           (void *block, size_t size, size_t alignment), (block, size, alignment))            \
    DELETE(delete_aligned_nothrow_##of, delete ALIGNED NOTHROW, free,                         \
           (void *block, size_t alignment, const void *tag), (block, alignment, tag))

ALL_FORMS(object, "_Znw", "_ZdlPv")
ALL_FORMS(array, "_Zna", "_ZdaPv")
