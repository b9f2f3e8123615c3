/* History and completion on a terminal, through libedit, which is loaded on first use. */
#pragma once

#include "base/containers/string_pool.h"
#include "base/error.h"

/*
 * Adds to `choices` the words that could finish `typed`, the line up to the cursor. Returns how
 * many of its last bytes each of them starts with.
 */
typedef size_t completer(void *context, const char *typed, struct string_pool *choices);

struct line_editor;

/* The prompt must outlive it. */
MUST_USE struct error *line_editor_create(const char *prompt, completer *complete, void *context,
                                          struct line_editor **editor);
void line_editor_destroy(struct line_editor *editor);
/* NULL at the end, or with `failed` and errno set. */
const char *line_editor_read(struct line_editor *editor, bool *failed);
