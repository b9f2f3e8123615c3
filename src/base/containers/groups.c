#include "base/containers/groups.h"

static uint32_t key_of(const uint32_t *first_key, size_t stride, size_t row)
{
    uint32_t key;
    memcpy(&key, (const char *)first_key + row * stride, sizeof key);
    return key;
}

void groups_init(struct groups *groups, size_t group_count, const uint32_t *first_key,
                 size_t stride, size_t row_count)
{
    uint32_t *starts = allocate_zeroed(group_count + 2, sizeof *starts);
    uint32_t *rows = allocate(row_count, sizeof *rows);
    for (size_t row = 0; row < row_count; row++) {
        uint32_t key = key_of(first_key, stride, row);
        if (key != NO_ID)
            starts[key + 2]++;
    }
    for (size_t group = 2; group < group_count + 2; group++)
        starts[group] += starts[group - 1];
    /* Placing a group's rows moves its cursor, one slot up, to where the next group starts. */
    for (size_t row = 0; row < row_count; row++) {
        uint32_t key = key_of(first_key, stride, row);
        if (key != NO_ID)
            rows[starts[key + 1]++] = (uint32_t)row;
    }
    *groups = (struct groups){starts, rows};
}

void groups_deinit(struct groups *groups)
{
    free(groups->starts);
    free(groups->rows);
    *groups = (struct groups){0};
}
