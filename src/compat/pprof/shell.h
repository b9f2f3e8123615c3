/* The commands of the Perl tools' shell, as a dialect of hotarc's. */
#pragma once

#include "compat/pprof/options.h"

/* Returns the exit status. */
int pprof_shell(struct pprof_options *options, const struct request *request, struct loaded *loaded,
                const struct warnings *of_loading);
