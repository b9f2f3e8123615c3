/* GNU gprof's execution counts: as a list (-C), and in the margin of the source (-A). */
#pragma once

#include "base/buffer.h"
#include "compat/gprof/analysis.h"

void write_execution_counts(const struct gprof_analysis *analysis, bool unused, struct buffer *out);

struct annotation_style {
    bool all_lines;        /* -x */
    uint64_t min_count;    /* -m */
    uint64_t table_length; /* -t */
};

/* The routines to annotate, by the position of their file in `analysis->symbols.files`. */
void group_annotated_routines(const struct gprof_analysis *analysis, struct groups *of_file);
/* Whether any of them was called. */
bool any_called(const struct gprof_analysis *analysis, struct ids routines);
/* One file's text with its counts, its busiest lines and a summary. */
void write_annotated_source(const struct gprof_analysis *analysis, struct ids routines,
                            struct text source, const struct annotation_style *style,
                            struct buffer *out);
