/* Storage for many strings that are freed together. A zeroed arena is empty. */
#pragma once

#include "base/containers/array.h"

struct arena {
    ARRAY(char *) blocks;
    char *next;
    size_t left;
};

void arena_deinit(struct arena *arena);
/* A NUL-terminated copy that stays in place until arena_deinit(). */
NEVER_NULL char *arena_copy(struct arena *arena, const char *text, size_t length);
