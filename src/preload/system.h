/*
 * The sampler goes to the kernel directly. The C library's functions may be replaced by the
 * program's, which may allocate, and some are points where a thread can be cancelled.
 */
#pragma once

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define HIDDEN __attribute__((visibility("hidden")))

#ifdef SYS_mmap2
#define MMAP_CALL SYS_mmap2
#else
#define MMAP_CALL SYS_mmap
#endif

static inline void *pointer_to(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* A shell has a getenv() of its own, which does not work before its main(). */
static inline char *variable_value(const char *name)
{
    size_t length = strlen(name);
    for (char **variable = environ; length && variable && *variable; variable++)
        if (strncmp(*variable, name, length) == 0 && (*variable)[length] == '=')
            return *variable + length + 1;
    return NULL;
}

static inline int open_file(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* Shared pages of a file, or with an `fd` of -1 private zeros. NULL on failure. */
static inline void *map_pages(size_t size, int fd)
{
    long flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    long address =
        syscall(MMAP_CALL, 0L, size, (long)(PROT_READ | PROT_WRITE), flags, (long)fd, 0L);
    return address == -1 ? NULL : pointer_to((uintptr_t)address);
}

static inline void unmap_pages(void *pages, size_t size)
{
    syscall(SYS_munmap, pages, size);
}

/* A child then finds zeros there, however it was forked. False if the kernel cannot do that. */
static inline _Bool wipe_on_fork(void *pages, size_t size)
{
    return syscall(SYS_madvise, pages, size, MADV_WIPEONFORK) == 0;
}

static inline int64_t monotonic_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
