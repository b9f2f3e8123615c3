/*
 * What grows across a series of dumps. docs/leaks.md explains the method.
 *
 * The slice is of a profile whose samples are marked with their dumps (analysis/compare/runs.h).
 * run/runs.h loads one.
 */
#pragma once

#include "analysis/compare/runs.h"

/* Likeliest leak first. */
enum shape {
    SHAPE_LEAK,       /* climbs beyond doubt, and still does at the end */
    SHAPE_RISING,     /* ends higher, but the evidence falls short */
    SHAPE_LEVELS_OFF, /* rose, then stopped */
    SHAPE_STEADY,     /* no direction beyond its swings and sampling error */
    SHAPE_SHRINKS,
};

struct course {
    uint32_t node;        /* NO_ID for the total */
    const double *values; /* one per dump */
    double growth;        /* per dump: the slope of the least-squares line */
    enum shape shape;
    uint32_t sample; /* one with the stack that grew most, for slice_stack(); NO_ID for the total */
};

/* A zeroed one is empty. */
struct trend {
    struct run_table table;
    bool cumulative; /* the metric counts freed memory too, so its growth is no leak */
    struct course total;
    ARRAY(struct course) rows; /* by shape, then by growth */
};

/* There are at least two dumps. Needs trend_deinit() even after an error. */
MUST_USE struct error *trend_init(struct trend *trend, const struct slice *slice,
                                  size_t dump_count);
void trend_deinit(struct trend *trend);

/* "leak", "rising", "levels off", "steady" or "shrinks". */
const char *shape_name(enum shape shape);
