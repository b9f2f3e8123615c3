/* Runs other programs, such as Graphviz and viewers, from PATH and never through a shell. */
#pragma once

#include "base/buffer.h"

/* The program's path, for the caller to free, or NULL. */
char *tool_find(const char *name);

/*
 * Runs `argv` with `input` on its standard input and appends its standard output to `output`. If
 * it fails, the error quotes its first complaint; if it is missing, the error names `package`.
 */
MUST_USE struct error *tool_filter(const char *const *argv, const char *package, struct bytes input,
                                   struct buffer *output);

/* Starts a viewer, and waits for it to end if `wait` is set. */
MUST_USE struct error *tool_launch(const char *const *argv, const char *package, bool wait);
/* Shows a local file with $BROWSER, or else the desktop's default application. */
MUST_USE struct error *tool_browse(const char *path);
