/* What --list, --disasm and weblist share: the functions that match, and their source files. */
#pragma once

#include "analysis/code/source_files.h"
#include "compat/pprof/values.h"

struct pprof_listing {
    const struct pprof_report *report;
    const struct slice *slice;
    bool *wanted; /* by function */
    struct source_files sources;
};

/* Needs deinit even after an error. */
MUST_USE struct error *pprof_listing_init(struct pprof_listing *listing,
                                          const struct pprof_report *report);
void pprof_listing_deinit(struct pprof_listing *listing);

/* The order of listings: by short name, then by complete name. */
int pprof_compare_functions(const struct pprof_report *report, uint32_t a, uint32_t b);
/* Notes that nothing with a cost matched. */
void pprof_note_no_match(const struct pprof_report *report);

/* "ROUTINE ====================== NAME", without a line end. */
void pprof_write_routine(const struct pprof_report *report, uint32_t function, struct buffer *out);
/* The flat and the cumulative column. */
void pprof_write_costs(const struct pprof_report *report, struct site_cost cost,
                       struct buffer *out);
const char *pprof_file_name(const char *recorded);
