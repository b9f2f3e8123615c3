#include "base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

_Thread_local struct memory_account *memory_account;
void (*before_dying)(void);

static char *_Atomic memory_user;

void name_memory_user(const char *input)
{
    char *none = NULL, *copy = string_copy(input);
    if (!atomic_compare_exchange_strong(&memory_user, &none, copy))
        free(copy);
}

_Noreturn static void die(const char *file, const char *cause)
{
    if (before_dying)
        before_dying();
    struct rlimit cap = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &cap);
    fprintf(stderr, "hotarc: error: %s%s%s; %s, or try -j 1, which needs less\n", file ? file : "",
            file ? ": " : "", cause,
            cap.rlim_cur == RLIM_INFINITY ? "free some memory" : "raise `ulimit -v`");
    _exit(1);
}

void out_of_memory(void)
{
    if (memory_account && memory_account->input)
        die(memory_account->input, "it unfolds into more than the memory that is left");
    die(memory_user, "out of memory");
}

void exit_if_out_of_memory(const char *file)
{
    if (errno == ENOMEM)
        die(file, "there is not enough memory left to open it");
}

/* Smaller blocks are scratch. They are soon freed, which no account hears of. */
static void charge(size_t bytes)
{
    enum { SMALLEST_CHARGED = 4096 };
    if (memory_account && bytes >= SMALLEST_CHARGED)
        memory_account->taken += bytes;
}

static size_t byte_size(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        out_of_memory();
    return bytes ? bytes : 1;
}

/* Page faults are a large part of reading a big profile; huge pages remove most of them. */
static void *checked(void *memory, size_t bytes)
{
    if (!memory)
        out_of_memory();
    if (bytes >= 2 * (size_t)HUGE_PAGE) {
        size_t into_page = (uintptr_t)memory % (size_t)getpagesize();
        madvise((char *)memory - into_page, bytes + into_page, MADV_HUGEPAGE);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    size_t bytes = byte_size(count, size);
    charge(bytes);
    return checked(malloc(bytes), bytes);
}

void *allocate_zeroed(size_t count, size_t size)
{
    size_t bytes = byte_size(count, size);
    charge(bytes);
    return checked(calloc(bytes, 1), bytes);
}

void *reallocate(void *memory, size_t count, size_t size)
{
    size_t bytes = byte_size(count, size);
    size_t had = malloc_usable_size(memory);
    charge(bytes - MIN(had, bytes));
    return checked(realloc(memory, bytes), bytes);
}

char *string_copy(const char *text)
{
    return string_copy_n(text, strlen(text));
}

char *string_copy_n(const char *text, size_t length)
{
    char *copy = allocate(length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *string_vformat(const char *format, va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0)
        out_of_memory();
    return text;
}

char *string_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = string_vformat(format, args);
    va_end(args);
    return text;
}

uint32_t *ids_create(size_t count)
{
    uint32_t *ids = allocate(count, sizeof *ids);
    memset(ids, 0xff, count * sizeof *ids);
    return ids;
}
