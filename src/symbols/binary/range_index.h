/* Finds which of many ranges, which may overlap, holds an address. A zeroed index is empty. */
#pragma once

#include "base/containers/array.h"

struct indexed_range {
    uint64_t start, end;
    uint32_t id;
};

struct range_index {
    ARRAY(struct indexed_range) ranges;
};

void range_index_deinit(struct range_index *index);

/* Add every range, then finish the index, then search it. */
void range_index_add(struct range_index *index, uint64_t start, uint64_t size, size_t id);
void range_index_finish(struct range_index *index);

/* A range that overlaps [start, end), or NO_ID. Of several, the lowest and then the least id. */
uint32_t range_index_overlap(const struct range_index *index, uint64_t start, uint64_t end);

static inline uint32_t range_index_find(const struct range_index *index, uint64_t address)
{
    return range_index_overlap(index, address, address + 1);
}
