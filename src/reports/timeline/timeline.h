/* Cost over time: a lane for each thread and the run's phases, or for a heap the memory in use. */
#pragma once

#include "analysis/time/phases.h"
#include "reports/report.h"

/* For a viewer with a cursor. The lanes follow the heading and the axis; the phases come last. */
struct timeline_layout {
    struct time_grid grid;
    size_t indent;      /* the column of the first step */
    id_array lanes;     /* their nodes */
    phase_array phases; /* the caller frees both */
};

struct timeline_settings {
    int64_t step;                   /* nanoseconds; 0 to fit the output */
    struct timeline_layout *layout; /* if set, report_timeline() fills it for text */
};

MUST_USE struct error *report_timeline(const struct report *report, struct buffer *out);
/* For a profile whose heap has `levels`. */
MUST_USE struct error *report_heap_timeline(const struct report *report, struct buffer *out);
