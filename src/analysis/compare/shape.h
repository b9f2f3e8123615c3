/* The course of one series of sampled values. docs/leaks.md explains the method. */
#pragma once

#include "base/memory.h"

/* Growth has stopped when it is down to this part of its earlier rate. */
#define STOPPED 0.25

/* Likeliest leak first. */
enum shape {
    SHAPE_LEAK,       /* climbs beyond doubt, and still does at the end */
    SHAPE_RISING,     /* ends higher, but the evidence falls short */
    SHAPE_LEVELS_OFF, /* rose, then stopped */
    SHAPE_STEADY,     /* no direction beyond its swings and sampling error */
    SHAPE_SHRINKS,
};

struct series {
    const double *values, *variances; /* from sampling alone */
    size_t count;                     /* at least 2 */
    double slope_critical;
};

/* By how many standard errors a leak's slope must rise, if it is one of so many `tests`. */
double slope_critical(size_t dump_count, size_t tests);
enum shape series_shape(const struct series *series);

/* "leak", "rising", "levels off", "steady" or "shrinks". */
const char *shape_name(enum shape shape);
