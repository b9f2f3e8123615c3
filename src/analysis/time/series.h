/* A slice's events, added up in equal steps of time. */
#pragma once

#include "analysis/view/slice.h"
#include "base/containers/groups.h"

/* Nanoseconds. The last step may be shorter than the others. */
struct time_grid {
    int64_t begin, end, step;
    size_t steps;
};

struct time_grid time_grid_of(int64_t begin, int64_t end, int64_t step);
/* With the shortest round step, not below `least`, of which `most_steps` are enough. */
struct time_grid time_grid_fit(int64_t begin, int64_t end, size_t most_steps, int64_t least);

/* Where a step begins; for `steps`, the end. */
static inline int64_t time_grid_edge(const struct time_grid *grid, size_t step)
{
    return MIN(grid->begin + (int64_t)step * grid->step, grid->end);
}

struct time_series {
    const struct slice *slice;
    uint64_t sources;     /* the metrics whose events count, a bit each; 0 if there are none */
    bool is_count;        /* of samples, which have no events of their own */
    struct groups events; /* by sample row */
};

void time_series_init(struct time_series *series, const struct slice *slice);
/* Accepts a zeroed one. */
void time_series_deinit(struct time_series *series);

/* Adds what a sample row cost in each step to `values`. */
void time_series_add(const struct time_series *series, size_t row, const struct time_grid *grid,
                     double *values);
/* What one sample weighs, on average; 0 if the events were measured, not sampled. */
double time_series_quantum(const struct time_series *series);

static inline bool time_series_has(const struct time_series *series, const struct event *event)
{
    return series->sources >> event->metric & 1;
}
