/* Turns the nodes of a call tree into rows of samples, and charges those in time. */
#pragma once

#include "base/error.h"
#include "model/builder.h"

struct tree_link {
    uint32_t parent;   /* NO_ID for a root */
    uint32_t location; /* NO_ID for a node that is no frame */
};

struct tree_node {
    struct tree_link link;
    uint32_t row, labels; /* what it was last charged to; `row` is NO_ID before that */
};

/* Zero it and set `profile` to begin. Rows must stay where they are while it is used. */
struct stack_tree {
    struct profile *profile;
    ARRAY(struct tree_node) nodes;
    struct map children;
    id_array stack; /* scratch */
};

void stack_tree_deinit(struct stack_tree *tree);

uint32_t stack_tree_add(struct stack_tree *tree, struct tree_link link);
/* The same, unless an earlier call added that node. */
uint32_t stack_tree_child(struct stack_tree *tree, struct tree_link link);

/* The row of a node's stack, which starts at zero. NO_ID has no frames. A cycle is an error. */
MUST_USE struct error *stack_tree_row(struct stack_tree *tree, uint32_t node, uint32_t labels,
                                      uint32_t *row);

static inline void row_add(struct profile *profile, uint32_t row, uint32_t metric, double value)
{
    profile->samples.values.items[row * profile->samples.metric_count + metric] += value;
}

static inline void row_add_timed(struct profile *profile, struct timed_cost cost)
{
    row_add(profile, cost.row, cost.metric, cost.weight);
    timeline_add(&profile->timeline, cost);
}

/* A file's number of nanoseconds, kept so small that three can be added. NaN gives 0. */
static inline int64_t whole_nanoseconds(double time)
{
    const double farthest = 0x1p61;
    return isnan(time) ? 0 : llround(MAX(MIN(time, farthest), -farthest));
}
