/*
 * The analyses of one set of choices. Each part is made once, on another thread, and may be read as
 * soon as it is ready. The parts that a next key may want are made while the user reads.
 */
#pragma once

#include "analysis/code/line_costs.h"
#include "analysis/graph/call_tree.h"
#include "cli/browser/choices.h"

enum study_part { PART_COSTS, PART_EDGES, PART_LINES, PART_TREE, PART_INVERTED_TREE, PART_COUNT };

struct study_key {
    const struct choices *choices;
    enum granularity by; /* by thread, all are shown, whichever is chosen */
    bool is_timeline;    /* of the whole run, and with threads as the roots of stacks */
};

struct study {
    struct study_key key;
    struct request request;
    struct loaded *loaded;
    enum study_part wanted; /* by the latest pane that found the study idle */
    atomic_int in_hand;     /* the part that it is making */
    atomic_bool is_ready[PART_COUNT];

    struct warnings warnings, tree_warnings;
    struct prepared prepared; /* with the costs */
    struct graph costs, edges;
    struct line_costs lines;
    struct slice estimated; /* for the trees, if the profile has no stacks */
    struct call_tree trees[2];

    id_array order; /* for study_sorted() */
    enum sort_order ordered_by;
};

NEVER_NULL struct study *study_create(const struct request *request, struct loaded *loaded,
                                      struct study_key key);
void study_destroy(struct study *study);
bool study_is_for(const struct study *study, struct study_key key);

/* For job_start(). The first makes the costs and the wanted part, the second the likely ones. */
struct error *study_make_wanted(void *study);
struct error *study_work_ahead(void *study);

/* The nodes that have a cost. Valid until the next call. */
struct ids study_sorted(struct study *study, enum sort_order order);
/* What the trees were grown from. */
const struct slice *study_stacks(const struct study *study);
