#include "base/containers/index.h"

void index_deinit(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}

void index_reserve(struct index *index, size_t count)
{
    if (count >= NO_ID / 2)
        out_of_memory();
    size_t capacity = MAX(index->capacity, 16);
    while (capacity <= count * 2)
        capacity *= 2;
    if (capacity == index->capacity)
        return;

    struct index_slot *slots = allocate_zeroed(capacity, sizeof *slots);
    for (size_t i = 0; i < index->capacity; i++) {
        if (!index->slots[i].id_plus_one)
            continue;
        size_t at = index->slots[i].hash & (capacity - 1);
        while (slots[at].id_plus_one)
            at = (at + 1) & (capacity - 1);
        slots[at] = index->slots[i];
    }
    free(index->slots);
    index->slots = slots;
    index->capacity = capacity;
}
