/* The functions that the program would have called if the sampler were not there. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "preload/system.h"

#define EXPORTED __attribute__((visibility("default")))

typedef void any_function(void);

struct next_function {
    any_function *_Atomic found;
    const char *linkage_name;
    any_function *substitute; /* for when no library that the program started with has it */
};

/*
 * Defines `next_NAME`. All are looked up at the start, since dlsym() takes a lock and changes what
 * dlerror() says; one that is needed sooner is looked up then.
 */
#define NEXT_FUNCTION(name, symbol, stand_in)                                                     \
    static struct next_function next_##name = {.linkage_name = (symbol),                          \
                                               .substitute = (any_function *)(stand_in)};         \
    __attribute__((used,                                                                          \
                   section("next_functions"))) static struct next_function *const listed_##name = \
        &next_##name

any_function *next_look_up(struct next_function *function);
void next_look_up_all(void);

static inline any_function *next_function(struct next_function *function)
{
    any_function *found = atomic_load_explicit(&function->found, memory_order_relaxed);
    return LIKELY(found) ? found : next_look_up(function);
}

/* What to forward to, with the type of our function `name`. */
#define NEXT(name) ((__typeof__(&(name)))next_function(&next_##name))

/* The definition that a library loaded later by dlopen() brought along for `caller`, or NULL. */
any_function *next_seen_from(const void *caller, const char *symbol);
/* The definition that the program's own calls reach, unless that is ours; else NULL. */
any_function *program_definition(const char *symbol);
