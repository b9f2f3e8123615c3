/*
 * Visits one part of a slice's samples, as a stack_walk does, but with the frames root first and in
 * the view's stack order if it has one. Then only the frames after the `shared` ones are news.
 */
#pragma once

#include "analysis/view/slice.h"

/* Set the first three, and zero the rest. It frees itself at the end. */
struct path_walk {
    const struct slice *slice;
    size_t part;           /* below walk_part_count() */
    const double *weights; /* by row: visit those that have one; NULL for those with a value */

    size_t row;
    const double *values; /* of every metric */
    double value;
    struct ids frames;
    size_t shared; /* how many of them the last visit had too */

    size_t next, end;
    const uint32_t *next_own; /* NULL without an order */
    bool has_filters;
    id_array whole, leaf_first, filtered;
};

bool path_walk_next(struct path_walk *walk);
