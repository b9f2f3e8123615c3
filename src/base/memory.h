/*
 * Allocation that cannot fail, and scope-bound cleanup.
 *
 * Running out of memory is the one error that is not returned: it ends the program here.
 */
#pragma once

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Tables are indexed by 32-bit ids; this one means "none". */
#define NO_ID UINT32_MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for sort functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PRINTF(format_index) __attribute__((format(printf, (format_index), (format_index) + 1)))
#define MUST_USE __attribute__((warn_unused_result))

/* `AUTO(buffer_deinit) struct buffer text = {0};` releases `text` on leaving the scope. */
#define AUTO(release) __attribute__((cleanup(release)))
/* Frees a pointer, or the items of an ARRAY, on leaving the scope. */
#define AUTO_FREE AUTO(free_pointed_to)

static inline void free_pointed_to(void *holder)
{
    void *pointer;
    memcpy(&pointer, holder, sizeof pointer);
    free(pointer);
}

/* What a thread's allocations are charged to while it works for one input; see budget.h. */
struct memory_account {
    const char *input; /* its name, for when memory runs out */
    uint64_t limit;
    atomic_uint_fast64_t taken;
};
extern _Thread_local struct memory_account *memory_account;

/* If set, out_of_memory() calls it first, on any thread. */
extern void (*before_dying)(void);
_Noreturn void out_of_memory(void);
/* The file that it names when no account is open. Only the first call counts. */
void name_memory_user(const char *input);
/* For after a call into a library failed, with errno cleared before: was it for want of memory? */
void exit_if_out_of_memory(const char *file);

#define NEVER_NULL __attribute__((returns_nonnull))
NEVER_NULL void *allocate(size_t count, size_t size);
NEVER_NULL void *allocate_zeroed(size_t count, size_t size);
NEVER_NULL void *reallocate(void *memory, size_t count, size_t size);
NEVER_NULL char *string_copy(const char *text);
NEVER_NULL char *string_copy_n(const char *text, size_t length);
NEVER_NULL PRINTF(1) char *string_format(const char *format, ...);
NEVER_NULL __attribute__((format(printf, 1, 0))) char *string_vformat(const char *format,
                                                                      va_list args);

/* `count` ids, all NO_ID. */
NEVER_NULL uint32_t *ids_create(size_t count);
