/* Turns the nodes of a call tree into stacks. */
#pragma once

#include "formats/frame_budget.h"
#include "model/builder.h"

struct tree_link {
    uint32_t parent;   /* NO_ID for a root */
    uint32_t location; /* NO_ID for a node that is no frame */
};

/* Zero it and set `budget` to begin. */
struct stack_tree {
    ARRAY(struct tree_link) nodes;
    struct frame_budget budget; /* a chain of N nodes with a cost at each makes N * N / 2 frames */
    id_array stack;             /* scratch */
};

void stack_tree_deinit(struct stack_tree *tree);

/* Adds a sample at `leaf`, which need not be one of the nodes. A cycle is an error. */
MUST_USE struct error *stack_tree_add_sample(struct stack_tree *tree, struct profile *profile,
                                             struct tree_link leaf, uint32_t labels,
                                             const double *values);
