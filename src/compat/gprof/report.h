/* GNU gprof's flat profile, call graph and index, in its own layout. */
#pragma once

#include "base/buffer.h"
#include "compat/gprof/analysis.h"

struct gprof_style {
    bool brief;             /* -b */
    bool traditional;       /* -T */
    bool unused;            /* -z */
    bool by_line;           /* -l */
    bool full_paths;        /* -L */
    bool inline_file_names; /* after every name */
    bool mangled;
    int demangling_style; /* one of libiberty's DMGL_ styles; 0 for C++ and Rust */
    uint64_t width;       /* of the index */
};

/* Set the first two fields and zero the rest. */
struct gprof_report {
    const struct gprof_analysis *analysis;
    const struct gprof_style *style;
    uint32_t *name_ids; /* demangling is costly, and each name is shown several times */
    struct string_pool names;
};

void gprof_report_deinit(struct gprof_report *report);

void write_gprof_flat(struct gprof_report *report, struct buffer *out);
void write_gprof_graph(struct gprof_report *report, struct buffer *out);
void write_gprof_index(struct gprof_report *report, struct buffer *out);

/* What follows each table without -b. No line starts like a row, since other tools parse these. */
extern const char gprof_flat_explanation[], gprof_graph_explanation[];
