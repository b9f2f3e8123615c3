/* The report of Solaris gprof: call graph, flat profile, index and the list of modules. */
#pragma once

#include "base/buffer.h"
#include "compat/solaris/gprof_graph.h"

struct solaris_gprof_settings {
    bool brief, unused, demangles;
    size_t row_limit; /* 0 for all */
};

/* `rate` is in ticks per second, and not 0. */
void report_solaris_gprof(const struct solaris_graph *graph,
                          const struct solaris_gprof_settings *settings, double rate,
                          struct buffer *out);
