/* A slice's stacks as a call tree takes them: steps from node to node, stored once if shared. */
#pragma once

#include "analysis/view/slice.h"

/* A step is a node, with this bit set if the frame is inlined. */
#define STEP_INLINED 0x80000000U

struct tree_path {
    const uint32_t *own; /* its steps after those that it shares with the path before */
    uint32_t shared, length;
    uint32_t row, last_node;
    double value, weight;
};

/* Neighbouring paths that have come the same way, and so are moved as one. */
struct bundle {
    const uint32_t *next;
    uint32_t left; /* steps, until its paths part or end */
    uint32_t first, count;
    double value, weight;
};

struct tree_paths {
    struct tree_path *paths;
    id_array steps[WALK_PARTS];
    struct bundle parts[WALK_PARTS]; /* each has taken no step, and is due to be split */
};

/* `weights` is as in call_tree_options. */
void tree_paths_init(struct tree_paths *paths, const struct slice *slice, bool inverted,
                     const double *weights);
void tree_paths_deinit(struct tree_paths *paths);

/* Takes from `rest`, whose paths part after `depth` steps, the first that stay together. */
struct bundle bundle_split_off(const struct tree_paths *paths, struct bundle *rest, uint32_t depth);
