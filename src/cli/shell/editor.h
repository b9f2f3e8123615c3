/* Reads lines: on a terminal through libedit, with history and completion; else as they come. */
#pragma once

#include "base/containers/string_pool.h"
#include "base/warnings.h"

/*
 * Adds to `choices` the words that could finish `typed`, the line up to the cursor. Returns how
 * many of its last bytes each of them starts with.
 */
typedef size_t completer(void *context, const char *typed, struct string_pool *choices);

struct editor;

/* The prompt, which may be NULL, goes to standard error. A missing libedit is only noted. */
NEVER_NULL struct editor *editor_create(const char *prompt, completer *complete, void *context,
                                        struct warnings *warnings);
/* For AUTO(). */
void editor_release(struct editor **editor);

/* Valid until the next call. Empty if a signal interrupted the typing, and NULL at the end. */
const char *editor_read(struct editor *editor);
