/*
 * A table of samples: a stack, a set of labels and one value per metric. Samples with the same
 * stack and labels share a row. Stacks are location ids, leaf first, stored flat and interned.
 *
 * Values are doubles, because unsampling and bin splitting give fractions. Whole numbers are exact
 * up to 2^53; loading warns beyond that.
 */
#pragma once

#include "base/containers/map.h"
#include "base/containers/sequences.h"

/* The id of the empty label set. */
#define NO_LABELS 0

struct sample {
    uint32_t stack;
    uint32_t labels;
};

struct samples {
    size_t metric_count;
    struct sequences stacks;
    ARRAY(struct sample) rows;
    double_array values; /* rows x metrics */

    id_array first_row_of_stack; /* spares most samples a second hash lookup */
    struct map other_rows;
};

void samples_deinit(struct samples *samples);

/* Adds one value per metric to the row for this stack and label set, and returns the row. */
uint32_t samples_add(struct samples *samples, struct ids stack, uint32_t labels,
                     const double *values);

/* The same for the stack of an existing row, which need not be hashed again. */
uint32_t samples_add_row(struct samples *samples, struct sample sample, const double *values);

static inline struct ids samples_stack(const struct samples *samples, size_t row)
{
    return sequences_get(&samples->stacks, samples->rows.items[row].stack);
}

static inline const double *samples_values(const struct samples *samples, size_t row)
{
    return samples->values.items + row * samples->metric_count;
}

bool samples_row_is_empty(const struct samples *samples, size_t row);
/* If `metric` is everywhere the same whole multiple of the whole numbers of `base`, that; else 0.
 */
double samples_factor(const struct samples *samples, uint32_t metric, uint32_t base);
/* Each stack's sum over its label sets; the caller frees it. */
NEVER_NULL double *samples_by_stack(const struct samples *samples, uint32_t metric);
double samples_total(const struct samples *samples, uint32_t metric);
