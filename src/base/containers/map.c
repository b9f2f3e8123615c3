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
