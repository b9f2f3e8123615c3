/*
 * What the heap sampler tells the recorder. All processes of a run write to one ring in shared
 * memory, so their events have one order, and what was written survives the death of its writer.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* "KEY:PATH", where the ring's file is and what its `key` must be, in decimal. */
#define RING_VARIABLE "HOTARC_HEAP_RING"
/* What a program's own jemalloc is told before the user's settings. */
#define JEMALLOC_DEFAULTS "prof_accum:true,"

enum {
    SETTINGS_SIZE = 8192,
    RING_SIZE = 2 << 20,
    CACHE_LINE = 64,
    MOST_FRAMES = 8192,
    NAME_SIZE = 16, /* of a thread, with its NUL */
};

enum heap_event_kind {
    HEAP_SKIP,    /* nothing more before the ring wraps; only `size` and `kind` are there */
    HEAP_START,   /* a forked child, or a new program; `address` is its pid. Its name follows */
    HEAP_EXIT,    /* the process is about to end; it may yet free more */
    HEAP_THREAD,  /* the thread's name follows */
    HEAP_MODULES, /* forget the lines of the memory map so far */
    HEAP_MODULE,  /* an executable line of /proc/self/maps follows */
    HEAP_FREE,
    HEAP_UNMAP,
    HEAP_DECOMMIT, /* pages became inaccessible */
    /* Return addresses follow these, innermost first. */
    HEAP_ALLOCATE,
    HEAP_MAP,     /* anonymous memory that can be written */
    HEAP_RESERVE, /* anonymous addresses that cannot be yet, or that the kernel need not back */
    HEAP_COMMIT,  /* pages became writable */
    HEAP_REMAP,   /* the pages of the HEAP_UNMAP just before are now here */
};

struct heap_event {
    uint32_t size; /* with what follows it; a multiple of 8 */
    uint16_t kind;
    uint16_t is_cut;  /* the stack lacks its outer end */
    uint32_t process; /* counts from 1 in the order of HEAP_START */
    uint32_t thread;
    int64_t time; /* CLOCK_MONOTONIC */
    uint64_t address, length;
};

struct heap_ring {
    uint64_t key;
    uint64_t sample_bytes;
    pthread_mutex_t recorder; /* held for as long as anyone reads */
    atomic_bool is_closed;
    char jemalloc_settings[SETTINGS_SIZE]; /* that make it profile; empty if it has them already */
    atomic_bool has_jemalloc;              /* one has taken them */

    _Alignas(CACHE_LINE) pthread_mutex_t lock; /* among the writers */
    _Atomic uint64_t written;                  /* bytes, ever */
    uint32_t processes;
    atomic_bool is_jammed; /* the lock's holder seems to be stopped */
    _Atomic uint64_t lost; /* events that were dropped for that */

    _Alignas(CACHE_LINE) _Atomic uint64_t read;
    _Atomic uint32_t is_wanted; /* a futex that wakes the recorder */

    _Alignas(CACHE_LINE) uint64_t words[RING_SIZE / sizeof(uint64_t)];
};
