/* What the caller makes for the page, since it takes other programs or other layers. */
#pragma once

#include "reports/report.h"

/* Each takes about six bytes of the page. */
enum { MAX_PAGE_EVENTS = 1500000 };

struct page_parts {
    const char *title; /* NULL for the profile's */
    bool no_source;
    /* Appends SVG. After an error the page does without call graphs. */
    struct error *(*draw_graph)(const struct report *report, const struct graph *graph,
                                struct buffer *out);
    const struct slice *download; /* what the reader can save; NULL for the report's */
    const char *remark;           /* on how the data was made, or NULL */
    const char *diff, *trend;     /* the JSON of those reports, or NULL */
};
