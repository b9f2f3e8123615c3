#include "base/containers/map.h"

void map_deinit(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

void map_grow(struct map *map)
{
    struct map old = *map;
    map->capacity = MAX(old.capacity * 2, 16);
    map->entries = allocate_zeroed(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].used)
            *map_probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

uint32_t map_remove(struct map *map, uint64_t key)
{
    struct map_entry *entry = map->count ? map_probe(map, key) : NULL;
    if (!entry || !entry->used)
        return NO_ID;
    uint32_t id = entry->id;
    size_t mask = map->capacity - 1;
    size_t gap = (size_t)(entry - map->entries);
    /* No gap may lie between an entry and the place where the search for it starts. */
    for (size_t at = (gap + 1) & mask; map->entries[at].used; at = (at + 1) & mask) {
        if (((at - hash_word(map->entries[at].key)) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap].used = false;
    map->count--;
    return id;
}
