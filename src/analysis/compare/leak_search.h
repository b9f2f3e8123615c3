/*
 * Looks for a leak that is only a part of some samples: those that have one caller, or one line,
 * in common. The more such parts there are, the clearer the slope of each must be.
 */
#pragma once

#include "analysis/compare/runs.h"

struct leak_finding {
    uint32_t frame;  /* that the part's stacks have in common */
    uint32_t sample; /* of the part's stack that grew most */
    double *values;  /* one per dump, for the caller to free */
    double growth;
};

/* Among the samples of one row. The stack of the sample `fastest` is also tried by itself. */
bool search_row_for_leak(const struct run_table *table, struct ids samples, uint32_t fastest,
                         struct leak_finding *found);
/* Among the samples of many rows, for a part that spans several. */
bool search_callers_for_leak(const struct run_table *table, struct ids samples,
                             struct leak_finding *found);
