/* Turns the nodes of a call tree into stacks. A zeroed tree is empty. */
#pragma once

#include "formats/format.h"

struct tree_link {
    uint32_t parent;   /* NO_ID for a root */
    uint32_t location; /* NO_ID for a node that is no frame */
};

struct stack_tree {
    ARRAY(struct tree_link) nodes;
    uint64_t frames_made;
    id_array stack; /* scratch */
};

void stack_tree_deinit(struct stack_tree *tree);

/*
 * Adds a sample at `leaf`, which need not be one of the nodes. It fails on a cycle, and if the tree
 * has spelled out far more frames than the size of the input can account for.
 */
MUST_USE struct error *stack_tree_add_sample(struct stack_tree *tree, const struct input *input,
                                             struct profile *profile, struct tree_link leaf,
                                             uint32_t labels, const double *values);
