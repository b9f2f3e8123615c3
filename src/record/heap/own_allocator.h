/* An allocator that is part of a program, and so cannot be interposed. */
#pragma once

#include "symbols/binary/binary.h"

/* A zeroed one says that there is none. */
struct own_allocator {
    const char *name;     /* "jemalloc", "tcmalloc", "mimalloc" or "Go"; NULL if not known */
    bool replaces_malloc; /* else the program may use the C library's as well */
    /* For a jemalloc that can profile: MALLOC_CONF, with the prefix that it was built with. */
    char variable[64];
};

/* Goes by the messages in the program, so that it may be stripped. */
struct own_allocator own_allocator_of(const struct binary *program);
/* The same for any file. */
struct own_allocator own_allocator_at(const char *path);

static inline bool own_allocator_is(const struct own_allocator *allocator, const char *name)
{
    return allocator->name && strcmp(allocator->name, name) == 0;
}

/* "X has its own Y ...; do this", for the caller to free. */
NEVER_NULL char *own_allocator_advice(const struct own_allocator *allocator, const char *program);
/* The same for a library that keeps an allocator to itself; NULL if it has none. */
char *library_allocator_advice(const char *path);
