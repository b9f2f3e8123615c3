/* Filters that were pointed at, not typed. A pattern cannot tell `main` from a program so named. */
#pragma once

#include "analysis/view/nodes.h"

/* Exactly one row, known by its strings, so that it holds in a profile made from the same one. */
struct pick {
    enum granularity granularity;
    struct node row;
    const struct pick *earlier; /* they form a list */
};

/* For nodes of one granularity. */
bool is_same_row(const struct node *a, const struct node *b);
/* NO_ID if it is not there. */
uint32_t find_row(const struct nodes *nodes, const struct node *row);
/* Adds `mark` to each frame of any of the picks. */
void mark_picks(const struct profile *profile, const struct view_options *options,
                const struct pick *picks, uint8_t *marks, uint8_t mark);
