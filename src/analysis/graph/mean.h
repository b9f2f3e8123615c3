/* --mean: a value for each thing counted. It is taken after adding up, never by adding up means. */
#pragma once

#include "analysis/graph/call_tree.h"

/* A call tree, shaped by sums as usual, whose self and total values are means. */
void mean_tree_init(struct call_tree *tree, const struct slice *slice,
                    const struct call_tree_options *options);
