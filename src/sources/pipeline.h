/* A shell command of the user's own that reads what we write: a pager, or what follows a `|`. */
#pragma once

#include <signal.h>

#include "base/containers/array.h"
#include "base/error.h"

/* A zeroed one is not running. */
struct pipeline {
    pid_t pid;
    int fd; /* its standard input */
    struct sigaction actions_before[3];
};

/*
 * `environment` is NULL for ours. Until pipeline_finish(), neither the terminal's keys nor the
 * command's leaving early end us, since it may still be using the terminal.
 */
MUST_USE struct error *pipeline_start(struct pipeline *pipeline, const char *command,
                                      const string_array *environment);
/* Ends its input and waits for it. True if the shell could not run the command. */
bool pipeline_finish(struct pipeline *pipeline);
