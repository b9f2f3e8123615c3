#include "analysis/time/lanes.h"

#include "analysis/graph/graph.h"
#include "base/containers/sort.h"

struct lane_sorting {
    const struct slice *slice;
    const double *totals;
};

static int by_total(const void *context, uint32_t a, uint32_t b)
{
    const struct lane_sorting *sorting = context;
    int order = COMPARE(fabs(sorting->totals[b]), fabs(sorting->totals[a]));
    return order ? order : node_compare(sorting->slice, a, b);
}

void lanes_init(struct lanes *lanes, const struct slice *slice)
{
    *lanes = (struct lanes){allocate_zeroed(slice->nodes->count, sizeof(double))};
    bool are_threads = slice->view->thread_frames != NULL;
    AUTO_FREE uint32_t *node_of_row = ids_create(slice->samples->rows.count);
    for (struct stack_walk walk = {.slice = slice, .visits_zeros = are_threads};
         stack_walk_next(&walk);) {
        uint32_t frame = are_threads ? array_last(&walk.frames) : walk.frames.items[0];
        node_of_row[walk.row] = slice->nodes->of_frame[frame];
        lanes->totals[node_of_row[walk.row]] += walk.value;
    }
    groups_init(&lanes->rows, slice->nodes->count, node_of_row, sizeof *node_of_row,
                slice->samples->rows.count);
    for (uint32_t node = 0; node < slice->nodes->count; node++)
        if (groups_get(&lanes->rows, node).count)
            array_push(&lanes->nodes, node);
    sort_ids(lanes->nodes.items, lanes->nodes.count, by_total,
             &(struct lane_sorting){slice, lanes->totals});
}

void lanes_deinit(struct lanes *lanes)
{
    free(lanes->totals);
    free(lanes->nodes.items);
    groups_deinit(&lanes->rows);
}

void lanes_add(const struct lanes *lanes, uint32_t node, const struct time_series *series,
               const struct time_grid *grid, double *values)
{
    struct ids rows = groups_get(&lanes->rows, node);
    for (size_t i = 0; i < rows.count; i++)
        time_series_add(series, rows.items[i], grid, values);
}
