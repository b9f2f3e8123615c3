/* Sorting ids by facts kept in other tables. Both sorts are stable. */
#pragma once

#include "base/memory.h"

typedef int id_order(const void *context, uint32_t a, uint32_t b);

void sort_ids(uint32_t *ids, size_t count, id_order *order, const void *context);

struct keyed_id {
    uint64_t key;
    uint32_t id;
};

/* By ascending key, in linear time. */
void sort_keyed_ids(struct keyed_id *items, size_t count);

/* The ids of `count` weights, none negative, from the heaviest down. The caller frees them. */
NEVER_NULL struct keyed_id *heaviest_first(const double *weights, size_t count);

/* The position in sorted items of the first whose key is at least `key`; `count` if none is. */
size_t seek_keyed_id(const struct keyed_id *items, size_t count, uint64_t key);

/* The ids 0 to `count` - 1 in order, for the caller to free. */
NEVER_NULL uint32_t *ids_in_order(size_t count);
