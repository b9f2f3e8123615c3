/* What the fuzzers do with a profile once it is read. `variant` chooses the report and options. */
#pragma once

#include "load/load.h"

/* One of hotarc's own commands, or one of pprof's reports. Nothing is written anywhere. */
void fuzz_report(struct loaded *loaded, size_t variant);
/* gprof, sprof, prof and solaris-gprof on the file, with sample programs. They print. */
void fuzz_old_tools(const char *path);
