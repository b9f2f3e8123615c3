/* What `prof` and `solaris-gprof` share: loading a program with its profiles, and ending. */
#pragma once

#include "symbols/find/bindings.h"

/* Each tool has its own exit status for these. */
enum solaris_failure {
    FAILURE_USAGE,
    FAILURE_MISSING_FILE,
    FAILURE_BAD_PROGRAM,
    FAILURE_BAD_PROFILE,
    FAILURE_OUTPUT,
    FAILURE_KINDS,
};

/* A zeroed one is empty. */
struct solaris_input {
    struct bindings bindings;
    struct profile *profile; /* the sum; its samples and arcs begin with those of `first` */
    struct profile *first;
    struct warnings warnings;
    struct progress *progress;    /* from the start of loading */
    enum solaris_failure failure; /* what an error at this stage means */
};

MUST_USE struct error *solaris_load(const char *program, const string_array *profiles,
                                    struct solaris_input *input);

/* Prints the warnings and the error, if any, releases everything and returns the exit status. */
int solaris_finish(const char *tool, struct solaris_input *input, struct error *error,
                   const int statuses[FAILURE_KINDS]);
