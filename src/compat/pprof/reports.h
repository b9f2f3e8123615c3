/* The reports of the Perl pprof and jeprof, in their layouts. */
#pragma once

#include "compat/pprof/selection.h"
#include "reports/report.h"

struct pprof_layout {
    enum pprof_granularity granularity;
    bool show_addresses;
    bool show_bytes;
    bool cumulative; /* sort by it */
    size_t rows;     /* 0 for all */

    size_t node_count, max_degree;
    double node_fraction, edge_fraction;
    bool heap_check;
    bool fit_page;    /* for PDF */
    bool thick_edges; /* for SVG, where thin ones vanish */
};

struct pprof_report {
    const struct pprof_selection *selection;
    const struct pprof_layout *layout;
    const char *program;
    const char *pattern; /* the functions to list */
    const string_array *source_maps;
    struct bindings *bindings;
    const struct symbol_options *symbols;
    struct warnings *warnings;
};

/* "Total: 145 samples", and what a shell command's own filters leave of that. */
void pprof_write_heading(const struct pprof_report *report, const struct pprof_choice *choice,
                         struct buffer *out);
void pprof_write_table(const struct pprof_report *report, struct buffer *out);
void pprof_write_stacks(const struct pprof_report *report, struct buffer *out);
void pprof_write_collapsed(const struct pprof_report *report, struct buffer *out);
void pprof_write_callgrind(const struct pprof_report *report, struct buffer *out);
/* Fails if the limits leave no node. */
MUST_USE struct error *pprof_write_dot(const struct pprof_report *report, struct buffer *out);

/* These three expect a selection made with `no_inlines`. */
MUST_USE struct error *pprof_write_list(const struct pprof_report *report, struct buffer *out);
MUST_USE struct error *pprof_write_disasm(const struct pprof_report *report, struct buffer *out);
/* An HTML listing whose lines open to show their instructions. */
MUST_USE struct error *pprof_write_weblist(const struct pprof_report *report, struct buffer *out);
