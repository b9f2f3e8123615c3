/*
 * Runs a program under a collector, or attaches to one, and saves one named profile:
 *
 *     prepare -> run -> gather what the collector has -> check coverage -> save
 */
#pragma once

#include "load/load.h"
#include "record/options.h"

/* A zeroed one is empty. */
struct recording {
    struct profile *profile;
    int exit_status;  /* as a shell reports it; 0 if the program did not run */
    int signal;       /* that ended the program, or 0 */
    bool interrupted; /* by a signal, so no further run should start */
};

/*
 * If the program ran but left no profile, there is both an
 * error and an exit status. The caller destroys the profile even then.
 */
MUST_USE struct error *record(const string_array *command, const struct load_options *load,
                              const struct record_options *options, const char *output,
                              struct warnings *warnings, struct recording *recording);
