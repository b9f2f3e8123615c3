/* Rows of a table grouped by an id that they hold: the arcs out of each function, for instance. */
#pragma once

#include "base/containers/sequences.h"

struct groups {
    uint32_t *starts; /* one per group, and one more */
    uint32_t *rows;
};

/*
 * `first_key` is the id in row 0 and `stride` the size of a row. Rows keep their order within a
 * group; those whose id is NO_ID are left out.
 */
void groups_init(struct groups *groups, size_t group_count, const uint32_t *first_key,
                 size_t stride, size_t row_count);
void groups_deinit(struct groups *groups);

/* Groups the items of an ARRAY by one of their fields. */
#define groups_init_by(groups, group_count, array, field)                            \
    groups_init(groups, group_count, (array)->count ? &(array)->items->field : NULL, \
                sizeof *(array)->items, (array)->count)

static inline struct ids groups_get(const struct groups *groups, uint32_t group)
{
    uint32_t start = groups->starts[group];
    return (struct ids){groups->rows + start, groups->starts[group + 1] - start};
}
