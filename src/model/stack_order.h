/*
 * A profile's samples in an order that puts those with the same callers together. Each keeps only
 * the frames in which it differs from the one before, so a walk in this order skips most frames,
 * and reads the rest in a row. Making it costs about as much as two walks in the profile's own
 * order.
 */
#pragma once

#include "model/profile.h"

/* Threads can each walk a part. Their number is fixed, so that sums are always rounded alike. */
enum { WALK_PARTS = 4, FEWEST_ROWS_TO_DIVIDE = 20000 };

static inline size_t walk_part_count(const struct samples *samples)
{
    return samples->rows.count < FEWEST_ROWS_TO_DIVIDE ? 1 : WALK_PARTS;
}

/* Also the end of the part before. */
static inline size_t walk_part_start(const struct samples *samples, size_t part)
{
    return samples->rows.count * part / walk_part_count(samples);
}

struct ordered_row {
    uint32_t row, labels;
    uint32_t shared; /* frames at the root's end that the row before has too */
    uint32_t own;    /* the others */
};

/* A zeroed one is of no table. */
struct stack_order {
    const struct samples *samples; /* which must not change meanwhile */
    struct ordered_row *rows;
    double *values;           /* in the same order */
    id_array own[WALK_PARTS]; /* each row's own frames in turn, root first */
};

/* It stays zeroed for a profile too small to gain. `jobs` is as for parallel_for(). */
void stack_order_init(struct stack_order *order, const struct profile *profile, size_t jobs);
void stack_order_deinit(struct stack_order *order);
