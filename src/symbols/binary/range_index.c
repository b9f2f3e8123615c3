#include "symbols/binary/range_index.h"

#include "base/containers/search.h"

void range_index_deinit(struct range_index *index)
{
    free(index->ranges.items);
}

void range_index_add(struct range_index *index, uint64_t start, uint64_t size, size_t id)
{
    uint64_t end = start + MIN(size, UINT64_MAX - start);
    if (start < end)
        array_push(&index->ranges, (struct indexed_range){start, end, (uint32_t)id});
}

static int by_start(const void *a, const void *b)
{
    const struct indexed_range *first = a;
    const struct indexed_range *second = b;
    return first->start != second->start ? COMPARE(first->start, second->start)
                                         : COMPARE(first->id, second->id);
}

/* Once the ranges that lie inside others are dropped, the ends ascend as the starts do. */
void range_index_finish(struct range_index *index)
{
    struct indexed_range *ranges = index->ranges.items;
    if (!ranges)
        return;
    qsort(ranges, index->ranges.count, sizeof *ranges, by_start);
    size_t kept = 0;
    array_each (range, &index->ranges)
        if (!kept || range->end > ranges[kept - 1].end)
            ranges[kept++] = *range;
    index->ranges.count = kept;
}

uint32_t range_index_overlap(const struct range_index *index, uint64_t start, uint64_t end)
{
    const struct indexed_range *ranges = index->ranges.items;
    size_t next = FIRST_WHERE(at, index->ranges.count, ranges[at].end > start);
    return next < index->ranges.count && ranges[next].start < end ? ranges[next].id : NO_ID;
}
