/*
 * A slice's stacks merged into a tree, from the roots down or from the leaves up.
 *
 * The tree grows heaviest branch first, by splitting each branch's samples on their next frame. So
 * a branch that is too thin, or beyond the budget, costs nothing: it is never split.
 */
#pragma once

#include "analysis/view/slice.h"

/* Zero is the default throughout. */
struct call_tree_options {
    bool inverted;       /* the first level is leaves, and children are callers */
    bool by_name;        /* siblings in order of name, rather than heaviest first */
    double thinnest;     /* leave out branches that weigh less */
    size_t max_branches; /* keep only this many, the heaviest; 0 for no limit */
    /* By row of the slice's samples; those with 0 are left out. NULL for the size of each value. */
    const double *weights;
};

struct tree_branch {
    uint32_t node;   /* of the slice; NO_ID for the root */
    uint32_t parent; /* NO_ID for the root */
    uint32_t depth;  /* 0 for the root */
    uint32_t end;    /* the first branch after its descendants, and so its next sibling if any */
    uint32_t pruned_count; /* children that were left out */
    bool inlined;          /* this frame is an inlined call in every stack */
    double self;           /* of the stacks that end here */
    double total;          /* self, children and pruned */
    double pruned;         /* the total of the children that were left out */
    double weight;         /* as total, but with negative values counted as positive */
};

/* The deepest branch that a sample reached. */
struct sample_end {
    uint32_t branch; /* NO_ID if it was filtered out or has no weight */
    uint32_t last;   /* NO_ID if its stack ends there; else the node at its far end */
    bool skips;      /* there are frames between the branch and `last` */
};

struct call_tree {
    /* In depth-first order. The first is a root that stands for everything. */
    ARRAY(struct tree_branch) branches;
    struct sample_end *ends; /* by row; NULL unless the options have weights */
};

/* The slice must have stacks. */
void call_tree_init(struct call_tree *tree, const struct slice *slice,
                    const struct call_tree_options *options);
void call_tree_deinit(struct call_tree *tree);
