/*
 * Interned sequences of ids, stored end to end: stacks and label sets. Sequences get dense ids in
 * order of first appearance. A zeroed table is empty.
 */
#pragma once

#include "base/containers/array.h"
#include "base/containers/index.h"

/* A borrowed run of ids. */
struct ids {
    const uint32_t *items;
    size_t count;
};

#define IDS_OF(array) ((struct ids){(array)->items, (array)->count})

struct sequences {
    id_array items;
    ARRAY(size_t) ends;
    struct index index;
};

void sequences_deinit(struct sequences *table);

/* `sequence` must not point into `table`. */
uint32_t sequences_intern(struct sequences *table, struct ids sequence);
/* The same in two steps, between which the index can be prefetched. */
uint64_t sequence_hash(struct ids sequence);
uint32_t sequences_intern_hashed(struct sequences *table, struct ids sequence, uint64_t hash);

/* Adds `item` to the end of each chosen one, which keeps its id. None may become another's twin. */
void sequences_lengthen(struct sequences *table, const bool *is_chosen, uint32_t item);

static inline size_t sequences_count(const struct sequences *table)
{
    return table->ends.count;
}

/* Valid until the next sequences_intern(). */
static inline struct ids sequences_get(const struct sequences *table, uint32_t id)
{
    size_t start = id ? table->ends.items[id - 1] : 0;
    return (struct ids){table->items.items + start, table->ends.items[id] - start};
}
