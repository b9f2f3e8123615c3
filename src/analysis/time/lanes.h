/* The rows of a timeline: threads if the view has them, else where the stacks end. */
#pragma once

#include "analysis/time/series.h"

struct lanes {
    double *totals;     /* by node */
    struct groups rows; /* the sample rows of each node */
    id_array nodes;     /* those with any row, the costliest first */
};

/* Rows without a value count too, so that a thread which only waits has a lane. */
void lanes_init(struct lanes *lanes, const struct slice *slice);
void lanes_deinit(struct lanes *lanes);

/* Adds what a node cost in each step to `values`. The series may be of another metric. */
void lanes_add(const struct lanes *lanes, uint32_t node, const struct time_series *series,
               const struct time_grid *grid, double *values);
