/* Keeps a page of very many or very long names small, by making one row of the thinnest. */
#pragma once

#include "analysis/view/slice.h"

#define THINNER_FUNCTIONS "[thinner functions]"

/* It must stay in place. */
struct page_rows {
    const struct slice *slice; /* the one given, or one like it with fewer nodes */
    size_t joined_count;       /* of the functions that have a cost */

    struct view view; /* borrows all but its nodes */
    struct slice own;
};

void page_rows_init(struct page_rows *rows, const struct slice *slice);
void page_rows_deinit(struct page_rows *rows);
