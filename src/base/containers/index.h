/*
 * A hash index over a table that lives elsewhere: it stores only hashes and row ids, and asks the
 * caller whether a row equals the key. A zeroed index is empty.
 */
#pragma once

#include "base/containers/hash.h"
#include "base/memory.h"

struct index_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 marks a free slot */
};

struct index {
    struct index_slot *slots;
    size_t capacity; /* a power of two */
    size_t count;
};

typedef bool index_matches(const void *key, uint32_t id);

void index_deinit(struct index *index);
/* Makes room for `count` rows in all. */
void index_reserve(struct index *index, size_t count);

static inline struct index_slot *index_probe(const struct index *index, uint64_t hash,
                                             index_matches *matches, const void *key)
{
    size_t mask = index->capacity - 1;
    for (size_t at = (uint32_t)hash & mask;; at = (at + 1) & mask) {
        struct index_slot *slot = &index->slots[at];
        if (!slot->id_plus_one ||
            (slot->hash == (uint32_t)hash && matches(key, slot->id_plus_one - 1)))
            return slot;
    }
}

/* Starts to fetch what a lookup of the hash will need. */
static inline void index_prefetch(const struct index *index, uint64_t hash)
{
    if (index->capacity)
        __builtin_prefetch(&index->slots[(uint32_t)hash & (index->capacity - 1)]);
}

/* The matching row; if there is none, records and returns `new_id`, which the caller then fills. */
static inline uint32_t index_intern(struct index *index, uint64_t hash, index_matches *matches,
                                    const void *key, size_t new_id)
{
    if (index->count * 2 >= index->capacity)
        index_reserve(index, index->count + 1);
    struct index_slot *slot = index_probe(index, hash, matches, key);
    if (!slot->id_plus_one) {
        *slot = (struct index_slot){(uint32_t)hash, (uint32_t)new_id + 1};
        index->count++;
    }
    return slot->id_plus_one - 1;
}
