/* A flame graph as one SVG file. It is complete without its script, which adds zoom and search. */
#pragma once

#include "reports/report.h"

/* Zero is the default throughout. */
struct flame_settings {
    bool icicle;   /* the first level at the top */
    bool inverted; /* the first level is leaves, with their callers beyond */
    const char *title;
    size_t width;     /* in pixels */
    double min_width; /* of a box that is drawn, in pixels */
};

/* The slice must have stacks. If it has negative values, the colours show the change. */
MUST_USE struct error *report_flame(const struct report *report, struct buffer *out);
