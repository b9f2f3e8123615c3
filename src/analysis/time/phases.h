/* A run as a few ranges of time, each with what was done in it. */
#pragma once

#include "analysis/time/series.h"

struct phase {
    int64_t begin, end;
    double value;
    uint32_t hottest; /* the node with the most self cost; NO_ID if nothing cost anything */
    double hottest_value;
    uint32_t
        under; /* the innermost named caller of most of the cost, if that says more; or NO_ID */
    uint32_t waiter, waits_in; /* nodes, where next to nothing ran; or NO_ID */
};

typedef ARRAY(struct phase) phase_array;

/* `waits` is the series of the metric `wait`, or NULL. */
void find_phases(const struct time_series *series, const struct time_series *waits,
                 phase_array *phases);
