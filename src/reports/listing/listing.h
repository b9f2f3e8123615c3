/* What annotated source and annotated instructions share: the choice of functions, and the look. */
#pragma once

#include "analysis/code/site_costs.h"
#include "analysis/code/source_files.h"
#include "reports/records.h"
#include "reports/style.h"

enum { LISTING_TEXT_FUNCTIONS = 10 };

enum listing_row_kind {
    ROW_OF_TITLE,
    ROW_OF_COLUMNS,
    ROW_OF_CONTEXT,
    ROW_OF_LINE,
    ROW_OF_INSTRUCTION
};

/* What a row of the text shows, for a viewer with a cursor. Its strings do not last. */
struct listing_row {
    enum listing_row_kind kind;
    struct site_cost cost;
    const char *file, *host_file, *inlined_function, *target_name; /* as in code_costs.h */
    uint32_t line, host_line, module;
    uint64_t address, target; /* the target is that of a jump, or 0 */
    int margin;               /* the columns of its costs */
};

/* Told of each row before it is written. A zeroed one is none. */
struct listing_observer {
    void (*note)(void *context, struct listing_row row);
    void *context;
};

struct listing {
    const struct report *report;
    struct buffer *out;
    const struct slice *slice; /* the report's, but always by function */
    struct view own_view;
    struct slice own_slice;
    const struct graph *graph;
    struct graph own_graph;
    id_array matches; /* the nodes whose names match the pattern, hottest first */
    struct source_files sources;
    struct listing_observer observer;

    /* The margin of the function being written. A width of 0 leaves a column out. */
    int value_width, calls_width;
    double longest_bar;
};

/* It is an error if nothing matches. `listing` needs listing_deinit() even then. */
MUST_USE struct error *listing_init(struct listing *listing, const struct report *report,
                                    struct buffer *out);
/* For one node of a graph by function that the caller has. The pattern only names it in errors. */
MUST_USE struct error *listing_init_for(struct listing *listing, const struct report *report,
                                        const struct graph *graph, uint32_t node,
                                        struct buffer *out);
void listing_deinit(struct listing *listing);

/* Starts a function with its name and costs, leaving the line open. This resets the margin. */
void listing_title(struct listing *listing, const char *name, const struct cost *cost);
/* Widens the margin for a row that is to come. */
void listing_measure(struct listing *listing, const struct site_cost *cost);
/* The names of the margin's columns, leaving the line open. */
void listing_column_names(const struct listing *listing);
/* Starts a row, with its cost. */
void listing_margin(const struct listing *listing, struct listing_row row);
/* Ends a row with a line of source, whose tabs become spaces, cut to the terminal's width. */
void listing_source_line(const struct listing *listing, struct text line, enum style style,
                         size_t columns_used);
/* Says what was left out or is estimated. */
void listing_footer(const struct listing *listing, size_t functions_left_out);

/* The source file, with a note if it is missing or may not be the one that was compiled. */
NEVER_NULL const struct source_file *listing_source(struct listing *listing, const char *recorded);

/* The fields self, total and calls. */
void listing_yield_cost(struct records *records, const struct site_cost *cost);
