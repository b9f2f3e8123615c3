/* A hash map from 64-bit keys to ids. A zeroed map is empty. */
#pragma once

#include "base/containers/hash.h"
#include "base/memory.h"

struct map_entry {
    uint64_t key;
    uint32_t id;
    bool used;
};

struct map {
    struct map_entry *entries;
    size_t capacity; /* a power of two */
    size_t count;
};

void map_deinit(struct map *map);
void map_grow(struct map *map);
/* Returns the id that the key had, or NO_ID. */
uint32_t map_remove(struct map *map, uint64_t key);

static inline uint64_t map_pair(uint32_t first, uint32_t second)
{
    return (uint64_t)first << 32 | second;
}

static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t at = hash_word(key) & mask;
    while (map->entries[at].used && map->entries[at].key != key)
        at = (at + 1) & mask;
    return &map->entries[at];
}

/* Starts to fetch what a lookup of the key will need. */
static inline void map_prefetch(const struct map *map, uint64_t key)
{
    if (map->capacity)
        __builtin_prefetch(&map->entries[hash_word(key) & (map->capacity - 1)]);
}

/* The key's id, or NO_ID. */
static inline uint32_t map_get(const struct map *map, uint64_t key)
{
    if (!map->count)
        return NO_ID;
    const struct map_entry *entry = map_probe(map, key);
    return entry->used ? entry->id : NO_ID;
}

/* Where the key's id is kept, holding NO_ID if the key is new. Valid until the next map_slot(). */
static inline uint32_t *map_slot(struct map *map, uint64_t key)
{
    if (map->count * 2 >= map->capacity)
        map_grow(map);
    struct map_entry *entry = map_probe(map, key);
    if (!entry->used) {
        *entry = (struct map_entry){key, NO_ID, true};
        map->count++;
    }
    return &entry->id;
}
