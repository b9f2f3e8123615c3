/* The rows of the gprof family's flat profile and call graph. Headings belong to the front ends. */
#pragma once

#include "base/buffer.h"
#include "compat/routines/orders.h"

struct gprof_layout {
    bool traditional;     /* BSD's columns, and labels in the flat profile */
    char cycle_gap;       /* before "<cycle N>" in a label, and before a cycle's own number */
    int uncalled_padding; /* the spaces that stand for calls and time per call in a flat row */
};

typedef void routine_writer(void *context, uint32_t routine, struct buffer *out);

struct gprof_tables {
    const struct routine_graph *graph;
    const struct gprof_layout *layout;
    double rate;      /* ticks per second */
    bool unused;      /* -z */
    size_t row_limit; /* entries or flat rows; 0 for all */

    routine_writer *write_name;     /* appends a symbol's name, escaped */
    routine_writer *write_footnote; /* optional: appends after a label, before its line ends */
    void *context;
};

/* `per_call_scale` is 1000 for milliseconds. */
void write_flat_rows(const struct gprof_tables *tables, double per_call_scale, struct buffer *out);
void write_graph_entries(const struct gprof_tables *tables, struct buffer *out);

/* "[7]", or "(7)" if the routine has no entry, right-aligned in `width` columns. */
void write_entry_number(const struct routine *routine, int width, struct buffer *out);
/* "granularity: each sample hit covers ..." and a blank line, for a table that holds `ticks`. */
void write_granularity(uint64_t bin_bytes, double ticks, double rate, const char *dimension,
                       struct buffer *out);
