/*
 * What the user should know beside the result. A warning has a stable code (docs/warnings.md),
 * appears in JSON and fails --strict. A note has no code and only informs. Both are one line that
 * says what is wrong and what to do. A zeroed list is empty; a list belongs to one thread.
 */
#pragma once

#include "base/array.h"
#include "base/string_pool.h"

struct warning {
    const char *code; /* a string literal; NULL for a note */
    const char *message;
};

struct warnings {
    ARRAY(struct warning) list;
    struct string_pool messages; /* a message is kept only once */
};

void warnings_deinit(struct warnings *warnings);
PRINTF(3) void warnings_add(struct warnings *warnings, const char *code, const char *format, ...);
PRINTF(2) void warnings_note(struct warnings *warnings, const char *format, ...);
void warnings_append(struct warnings *warnings, const struct warnings *more);
/* Whether there is a warning with this code, or with any code if it is NULL. */
bool warnings_contain(const struct warnings *warnings, const char *code);
