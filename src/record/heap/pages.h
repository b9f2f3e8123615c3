/* The anonymous memory that one process has mapped for itself, and whose account each part is on.
 */
#pragma once

#include "model/heap_ledger.h"

/* Zero it and set `ledger` to begin. Lengths are as requested, and reach to the end of a page. */
struct page_map {
    struct heap_ledger *ledger;
    void *tree;
};

/* Replaces whatever was there. An `account` of NO_ID makes a mere reservation. */
void pages_map(struct page_map *pages, uint64_t start, uint64_t length, uint32_t account);
/* Returns whether any of it was known, and sets `*was_used` if any was more than reserved. */
bool pages_unmap(struct page_map *pages, uint64_t start, uint64_t length, bool *was_used);
/* Puts what is reserved on an account; or with NO_ID, makes all that is known a reservation. */
void pages_protect(struct page_map *pages, uint64_t start, uint64_t length, uint32_t account);

/* At the end of the process. */
void pages_release(struct page_map *pages, bool is_left);
