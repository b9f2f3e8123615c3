/* What a view is asked to show. */
#pragma once

#include "base/containers/array.h"

enum granularity {
    BY_FUNCTION,
    BY_LINE,
    BY_FILE,
    BY_MODULE,
    BY_ADDRESS,
    BY_THREAD,
    BY_POOL,
    BY_PROCESS
};

/* A pool is the threads whose names differ only in a number. */
static inline bool is_by_thread(enum granularity granularity)
{
    return granularity >= BY_THREAD;
}

/* Zero is the default throughout. Patterns match a function's name, its file or its module. */
struct view_options {
    enum granularity granularity;
    const char *focus, *ignore;         /* keep or discard whole stacks */
    const char *hide, *show;            /* remove frames; their cost goes to the caller */
    const char *show_from, *prune_from; /* cut the callers, or the callees, of a match */
    const struct pick *picked_focus, *picked_ignore, *picked_hide; /* the same, by picks.h */
    string_array label_focus, label_ignore;
    bool no_inlines;
    bool keep_clones;
    bool blame_user_code;
    bool drops_wrappers; /* of a heap: see wrappers.h */
    const char *subject; /* the pattern of a report on some functions, which then are no wrappers */
    bool mean;
    size_t jobs;
};
