/*
 * What grows across a series of dumps. docs/leaks.md explains the method.
 *
 * The slice is of a profile whose samples are marked with their dumps (analysis/compare/runs.h).
 * run/runs.h loads one.
 */
#pragma once

#include "analysis/compare/runs.h"
#include "analysis/compare/shape.h"

/* The part of a row that leaks, where the row as a whole does not show it. */
struct leaking_part {
    uint32_t frame; /* what its stacks have in common: a line of the row's own, or a caller */
    double *values; /* owned; NULL if there is no such part */
    double growth;
};

struct course {
    uint32_t node;        /* NO_ID for the total */
    const double *values; /* one per dump */
    double growth;        /* per dump: the slope of the least-squares line */
    enum shape shape;
    uint32_t sample; /* one with the stack that grew most, for slice_stack(); NO_ID for the total */
    struct leaking_part part;
    /* It is a caller under which many rows leak, each too little. `values` are then the part's. */
    bool has_callees;
};

/* A zeroed one is empty. */
struct trend {
    struct run_table table;
    bool cumulative;     /* the metric counts freed memory too, so its growth is no leak */
    const double *times; /* of each dump, in seconds; the caller may set them, or leave NULL */
    struct course total;
    ARRAY(struct course) rows; /* by shape, then by growth */
};

/* There are at least two dumps. Needs trend_deinit() even after an error. */
MUST_USE struct error *trend_init(struct trend *trend, const struct slice *slice,
                                  size_t dump_count);
void trend_deinit(struct trend *trend);

/* The slope of one value for each dump against their `times`. */
double trend_growth_per_second(const struct trend *trend, const double *values);

/* Of a leak, how fast that grows. */
static inline double course_leak_growth(const struct course *course)
{
    return course->part.values ? course->part.growth : course->growth;
}
