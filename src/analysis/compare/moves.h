/*
 * Cost that moved between rows: functions that were renamed, inlined, split or merged. A profile
 * does not record that, so it is inferred from where the rows are called and what they cost. It
 * explains a comparison, and has no part in the verdict.
 */
#pragma once

#include "analysis/compare/paired_graph.h"
#include "analysis/compare/tester.h"

enum move_kind { MOVE_RENAMED, MOVE_INLINED, MOVE_SPLIT, MOVE_MERGED, MOVE_OTHER };

struct move {
    enum move_kind kind;
    double amount;     /* of self cost */
    id_array from, to; /* nodes, the largest change first */
};

/* A zeroed one is empty. The arrays are by node. */
struct moves {
    ARRAY(struct move) list;    /* the largest first; the slightest are left out */
    uint32_t *same_as;          /* what a renamed node is called now; else itself */
    double *unexplained;        /* the significant change of self cost that is no move */
    bool *has_moved;            /* in a listed move, and grown by little else */
    struct paired_graph joined; /* without the old names, and at equal speed */
};

/* `speed` is as in struct net. */
void moves_init(struct moves *moves, const struct paired_graph *graph, const struct change *rows,
                size_t row_count, double speed);
void moves_deinit(struct moves *moves);
