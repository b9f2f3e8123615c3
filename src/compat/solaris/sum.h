/* Solaris gprof's gmon.sum, which holds calls between functions rather than between call sites. */
#pragma once

#include "compat/solaris/gprof_graph.h"

/* Versioned if the inputs were; else an old gmon.out, which a count can be too large for. */
MUST_USE struct error *write_solaris_sum(const struct solaris_graph *graph, const char *path);
