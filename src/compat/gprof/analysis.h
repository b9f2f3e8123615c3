/* Everything that GNU gprof's reports show, worked out from a profile as it was recorded. */
#pragma once

#include "base/warnings.h"
#include "compat/gprof/symbols.h"

/* Lists of arcs, beside the lists of routines in `enum selection`. */
enum { SELECT_ARCS = 1 << 10 };

struct gprof_selection {
    const char *symspec;
    unsigned lists;
};

struct gprof_request {
    struct gprof_symbol_options symbols;
    ARRAY(struct gprof_selection) selections;
    bool static_calls;
    struct routine_policy policy;
};

struct counted_block {
    uint32_t routine;
    uint64_t address, count;
};

/* A zeroed one is empty. */
struct gprof_analysis {
    struct gprof_symbols symbols;
    struct routine_graph graph;
    ARRAY(struct counted_block) blocks; /* one per address, in the order recorded */
    struct groups blocks_of_routine;
    bool *is_arc_dropped; /* by the request's selections */

    double rate; /* ticks per `dimension` */
    const char *dimension;
    char dimension_letter;
    uint64_t bin_bytes;
};

/*
 * Fills the graph, ready for routines_analyze(). The program must outlive the analysis, which needs
 * its deinit even after an error.
 */
MUST_USE struct error *gprof_analyze(struct gprof_analysis *analysis, const struct profile *profile,
                                     const struct binary *program,
                                     const struct gprof_request *request,
                                     struct warnings *warnings);
void gprof_analysis_deinit(struct gprof_analysis *analysis);
