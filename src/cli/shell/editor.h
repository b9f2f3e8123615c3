/* Reads lines: on a terminal through libedit, with history and completion; else as they come. */
#pragma once

#include "base/warnings.h"
#include "cli/shell/line_editing.h"

struct editor;

/* The prompt, which may be NULL, goes to standard error. A missing libedit is only noted. */
NEVER_NULL struct editor *editor_create(const char *prompt, completer *complete, void *context,
                                        struct warnings *warnings);
/* For AUTO(). */
void editor_release(struct editor **editor);

/* Valid until the next call. Empty if a signal interrupted the typing, and NULL at the end. */
const char *editor_read(struct editor *editor);
