#include "analysis/time/phase_edges.h"

#include "analysis/graph/graph.h"

/* What tells phases apart: the total, and then the costliest functions. */
enum { TOTAL, FEATURES = 192, IGNORED = FEATURES };

struct stretch {
    uint32_t steps;
    double length;
    double sums[FEATURES];
};

struct edge_search {
    struct stretch *of_step;
    id_array left; /* the first steps of the stretches that are left */
    double quantum, mean_rate;
};

static uint32_t *choose_features(const struct slice *slice)
{
    AUTO(graph_deinit) struct graph graph;
    graph_init(&graph, slice, GRAPH_NODES);
    AUTO_FREE id_array nodes = {0};
    graph_sort(&graph, SORT_TOTAL, &nodes);
    uint32_t *feature_of_node = ids_create(slice->nodes->count);
    for (uint32_t rank = 0; rank < MIN(nodes.count, FEATURES - 1); rank++)
        feature_of_node[nodes.items[rank]] = rank + 1;
    /* The recorder knows only roughly when that was, so a little of it must not make a phase. */
    for (size_t rank = 0; rank < nodes.count; rank++)
        if (strcmp(slice->nodes->items[nodes.items[rank]].name, UNSAMPLED_MARK) == 0 &&
            graph.costs[nodes.items[rank]].self < graph.shown / 4)
            feature_of_node[nodes.items[rank]] = IGNORED;
    return feature_of_node;
}

static void add_up_steps(const struct time_series *series, const struct time_grid *grid,
                         struct stretch *of_step)
{
    const struct slice *slice = series->slice;
    AUTO_FREE uint32_t *feature_of_node = choose_features(slice);
    AUTO_FREE double *values = allocate_zeroed(grid->steps, sizeof *values);
    for (struct stack_walk walk = {.slice = slice}; stack_walk_next(&walk);) {
        if (feature_of_node[slice->nodes->of_frame[walk.frames.items[0]]] == IGNORED)
            continue;
        bool is_listed[FEATURES] = {0};
        uint32_t features[FEATURES] = {TOTAL};
        size_t count = 1;
        /* That one thread of a pool takes over from another is no new phase. */
        for (size_t i = 0; i < walk.frames.count - (slice->view->thread_frames != NULL); i++) {
            uint32_t feature = feature_of_node[slice->nodes->of_frame[walk.frames.items[i]]];
            if (feature < FEATURES && !is_listed[feature]) {
                is_listed[feature] = true;
                features[count++] = feature;
            }
        }
        time_series_add(series, walk.row, grid, values);
        for (size_t step = 0; step < grid->steps; step++) {
            for (size_t i = 0; values[step] != 0 && i < count; i++)
                of_step[step].sums[features[i]] += fabs(values[step]);
            values[step] = 0;
        }
    }
}

static struct stretch *stretch_at(const struct edge_search *search, size_t position)
{
    return &search->of_step[search->left.items[position]];
}

static double rate_of(const struct stretch *stretch, size_t feature)
{
    return stretch->sums[feature] / stretch->length;
}

static double least_change(const struct edge_search *search, double rate, double other_rate)
{
    const double of_the_busier = 0.3, of_the_mean = 0.15;
    return MAX(of_the_busier * MAX(rate, other_rate), of_the_mean * search->mean_rate);
}

/* How much of a's lead over b to discount. The same work at half the pace is the same phase. */
static double pace_of(const struct stretch *a, const struct stretch *b)
{
    const double most = 2.5;
    double ours = rate_of(a, TOTAL), theirs = rate_of(b, TOTAL);
    return sqrt(ours >= most * theirs ? most : MAX(ours / theirs, 1 / most));
}

/* The step in which one phase gives way to the next is like neither, but lies between them. */
static bool is_transition(const struct edge_search *search, size_t position)
{
    if (position == 0 || position + 1 == search->left.count)
        return false;
    const struct stretch *before = stretch_at(search, position - 1);
    const struct stretch *middle = stretch_at(search, position);
    const struct stretch *after = stretch_at(search, position + 1);
    if (middle->steps > 1)
        return false;
    double leeway = least_change(search, rate_of(before, TOTAL), rate_of(after, TOTAL));
    for (size_t i = 0; i < FEATURES; i++)
        if (rate_of(middle, i) > MAX(rate_of(before, i), rate_of(after, i)) + leeway ||
            rate_of(middle, i) < MIN(rate_of(before, i), rate_of(after, i)) - leeway)
            return false;
    return true;
}

struct contrast {
    bool is_distinct;
    double loss; /* of joining the two, by Ward's criterion */
};

static struct contrast contrast_with_next(const struct edge_search *search, size_t position)
{
    const double standard_errors = 4;
    const struct stretch *a = stretch_at(search, position), *b = stretch_at(search, position + 1);
    double pace = pace_of(a, b), largest = 0;
    double least = least_change(search, rate_of(a, TOTAL) / pace, rate_of(b, TOTAL) * pace);
    double noise = standard_errors * standard_errors * search->quantum / (a->length * b->length);
    bool is_distinct = false;
    for (size_t i = 0; i < FEATURES; i++) {
        double change = fabs(rate_of(a, i) / pace - rate_of(b, i) * pace);
        largest = MAX(largest, change);
        is_distinct |= change > least && change * change > noise * (a->sums[i] + b->sums[i]);
    }
    return (struct contrast){is_distinct && !is_transition(search, position) &&
                                 !is_transition(search, position + 1),
                             largest * largest * a->length * b->length / (a->length + b->length)};
}

static void join_with_next(struct edge_search *search, size_t position)
{
    struct stretch *a = stretch_at(search, position);
    const struct stretch *b = stretch_at(search, position + 1);
    a->steps += b->steps;
    a->length += b->length;
    for (size_t i = 0; i < FEATURES; i++)
        a->sums[i] += b->sums[i];
    uint32_t *gone = &search->left.items[position + 1];
    memmove(gone, gone + 1, (--search->left.count - position - 1) * sizeof *gone);
}

static bool join_the_most_alike(struct edge_search *search)
{
    struct contrast least = {true, INFINITY};
    size_t where = 0;
    for (size_t position = 0; position + 1 < search->left.count; position++) {
        struct contrast contrast = contrast_with_next(search, position);
        if (contrast.is_distinct != least.is_distinct ? least.is_distinct
                                                      : contrast.loss < least.loss) {
            least = contrast;
            where = position;
        }
    }
    if (least.is_distinct && search->left.count <= MOST_PHASES)
        return false;
    join_with_next(search, where);
    return true;
}

void find_phase_edges(const struct time_series *series, const struct time_grid *grid,
                      id_array *edges)
{
    AUTO_FREE struct stretch *of_step = allocate_zeroed(grid->steps, sizeof *of_step);
    add_up_steps(series, grid, of_step);
    struct edge_search search = {of_step, *edges, time_series_quantum(series)};
    for (uint32_t step = 0; step < grid->steps; step++) {
        of_step[step].steps = 1;
        of_step[step].length =
            (double)(time_grid_edge(grid, step + 1) - time_grid_edge(grid, step));
        search.mean_rate += of_step[step].sums[TOTAL] / (double)(grid->end - grid->begin);
        array_push(&search.left, step);
    }
    /* A sliver of a last step would pass for a phase. */
    if (grid->steps > 1 && of_step[grid->steps - 1].length < (double)grid->step)
        join_with_next(&search, grid->steps - 2);
    while (join_the_most_alike(&search))
        continue;
    *edges = search.left;
    array_push(edges, (uint32_t)grid->steps);
}
