/*
 * All of a slice's stacks, for every metric and label, in bounded space.
 *
 * The heaviest branches of the call tree are kept. A stack that goes on beyond them is folded: it
 * keeps its way to there and, as far as there is room, its leaf. No value is lost, so every total
 * in the tree is exact.
 */
#pragma once

#include "analysis/graph/call_tree.h"

/* What stands for the frames that were folded away. */
#define FOLDED_NAME "[folded]"

struct folded_row {
    uint32_t branch;
    uint32_t leaf; /* a last node beyond the branch and any folded frames; or NO_ID */
    uint32_t labels;
    bool is_folded;
    bool is_unlabelled; /* its labels were lost */
    bool is_negative;   /* kept apart, so that the sides of a comparison do not cancel */
};

struct folded_stacks {
    struct call_tree tree;
    ARRAY(struct folded_row) rows;
    double_array values;                   /* rows x metrics */
    uint32_t *row_of_sample;               /* NO_ID for those that the slice does not show */
    size_t folded_count, unlabelled_count; /* of the slice's samples */
};

struct folding_limits {
    size_t branches;
    size_t leaves;        /* how many samples beyond the tree, the heaviest, keep their leaf */
    size_t labelled_rows; /* once there are this many, the remaining samples lose their labels */
};

void folded_stacks_init(struct folded_stacks *stacks, const struct slice *slice,
                        struct folding_limits limits);
void folded_stacks_deinit(struct folded_stacks *stacks);

/* The same as a profile that has only functions, with no lines or addresses. */
NEVER_NULL struct profile *folded_stacks_profile(const struct folded_stacks *stacks,
                                                 const struct slice *slice);
