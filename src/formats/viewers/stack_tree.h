/* Turns the nodes of a call tree into stacks. */
#pragma once

#include "base/error.h"
#include "model/builder.h"

struct tree_link {
    uint32_t parent;   /* NO_ID for a root */
    uint32_t location; /* NO_ID for a node that is no frame */
};

/* A zeroed one is empty. */
struct stack_tree {
    ARRAY(struct tree_link) nodes;
    id_array stack; /* scratch */
};

void stack_tree_deinit(struct stack_tree *tree);

/* Adds a sample at `leaf`, which need not be one of the nodes. A cycle is an error. */
MUST_USE struct error *stack_tree_add_sample(struct stack_tree *tree, struct profile *profile,
                                             struct tree_link leaf, uint32_t labels,
                                             const double *values);
