/* The binary CPU profile of gperftools' libprofiler, whose layout `pprof --raw` borrows. */
#pragma once

#include "formats/format.h"

/* The period that marks records as rewritten by `pprof --raw`, if they also lack the trailer. */
enum { REWRITTEN_PERIOD = 1 };

extern const struct format gperftools_cpu_format;

/*
 * Reads the part of a symbolized file after its table. Rewritten records have their callers already
 * adjusted, and values of an unknown unit.
 */
MUST_USE struct error *gperftools_cpu_read_symbolized(const struct input *input,
                                                      struct profile *profile);
