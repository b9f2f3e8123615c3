/* What is asked of a timeline, and what it tells a viewer. */
#pragma once

#include "analysis/time/phases.h"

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
