/*
 * The one-file HTML report: web/report's markup, style and script around a block of JSON.
 * web/report/data.js describes that JSON.
 */
#pragma once

#include "analysis/graph/folded_stacks.h"
#include "reports/report.h"

/* Beyond these, stacks are folded, so that the page stays small and quick. */
#define PAGE_FOLDING \
    ((struct folding_limits){.branches = 100000, .leaves = 80000, .labelled_rows = 150000})

/* What the caller makes for the page, since it takes other programs or other layers. */
struct page_parts {
    const char *title; /* NULL for the profile's */
    bool no_source;
    const struct folded_stacks *stacks; /* of the report's view */
    /* Appends SVG. After an error the page does without call graphs. */
    struct error *(*draw_graph)(const struct report *report, const struct graph *graph,
                                struct buffer *out);
    struct bytes download; /* profile.proto */
    bool download_is_folded;
    const char *remark;       /* on how the data was made, or NULL */
    const char *diff, *trend; /* the JSON of those reports, or NULL */
};

/* The view must have stacks. Adds a note if it embeds source code. */
MUST_USE struct error *write_page(struct buffer *out, const struct report *report,
                                  const struct page_parts *parts);
