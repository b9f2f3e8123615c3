/*
 * The shell: runs commands, one a line, on a profile that is loaded once. It has every command that
 * works on one profile, and every option of theirs as a lasting one.
 *
 * The profile is const, so what one command derives from it, such as its view or the programs that
 * it found, serves the next. Ctrl-C ends a command through base/cancel.h.
 */
#pragma once

#include "cli/command.h"

/* A front end's commands. They come before the shell's own, which stay available. */
struct shell_dialect {
    const char *program;      /* starts each message, and makes the prompt "(program) " */
    const char *greeting;     /* whole lines, for standard error */
    const char *help;         /* the same; what `help` prints */
    const char *const *words; /* its commands, for completion; ends with NULL */
    void *context;

    /* `line` is trimmed and has lost its `>FILE`. `quit`, `exit` and `help` never come here. */
    bool (*claims)(const char *line);
    /* `request` is a copy that holds the lasting options, with FILE as its `output`. */
    struct error *(*run)(void *context, const char *line, struct request *request,
                         struct loaded *loaded, struct warnings *warnings);
};

/*
 * Reads commands from standard input until `quit` or its end. `dialect` may be NULL; with one, the
 * prompt is shown even if the input is not a terminal. `of_loading` are the warnings so far, which
 * the caller has printed and JSON reports repeat.
 * Returns the exit status: a failure if the input was not a terminal and a command failed; with a
 * dialect, only if a write did.
 */
int shell_run(const struct shell_dialect *dialect, const struct request *request,
              struct loaded *loaded, const struct warnings *of_loading);
