/* What the caller makes for the page, since it takes other programs or other layers. */
#pragma once

#include "analysis/graph/folded_stacks.h"
#include "reports/report.h"

struct page_parts {
    const char *title; /* NULL for the profile's */
    bool no_source;
    const struct folded_stacks *stacks; /* of the report's slice */
    /* Appends SVG. After an error the page does without call graphs. */
    struct error *(*draw_graph)(const struct report *report, const struct graph *graph,
                                struct buffer *out);
    struct bytes download; /* profile.proto */
    bool download_is_folded;
    const char *remark;       /* on how the data was made, or NULL */
    const char *diff, *trend; /* the JSON of those reports, or NULL */
};
