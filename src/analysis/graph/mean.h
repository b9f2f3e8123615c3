/* --mean: a value for each thing counted. It is taken after adding up, never by adding up means. */
#pragma once

#include "analysis/graph/call_tree.h"

/* The count that goes with the view's metric: alloc_objects for alloc_space, else the first. */
uint32_t mean_count_metric(const struct view *view);

static inline double mean_per_count(double sum, double count)
{
    return count == 0 ? 0 : sum / count;
}

/* A call tree, shaped by sums as usual, whose self and total values are means. */
void mean_tree_init(struct call_tree *tree, const struct view *view,
                    const struct call_tree_options *options);
