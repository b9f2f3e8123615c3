#include "reports/page/rows.h"

#include <math.h>

#include "analysis/graph/graph.h"
#include "base/containers/sort.h"
#include "reports/abridge.h"

enum { MAX_ROW_BYTES = 3 << 20 };

static size_t shown_length(const char *text)
{
    return text ? strnlen(text, LONGEST_SHOWN_TEXT) : 0;
}

/* About what its names and costs take in the page. A long name has shorter forms too. */
static size_t size_of_row(const struct slice *slice, uint32_t id)
{
    const struct node *node = &slice->nodes->items[id];
    size_t name = strlen(node->name);
    return name + (name > 48 ? 120 : 12) + shown_length(node->module) + shown_length(node->file) +
           30 + 18 * slice->profile->metrics.count;
}

static bool all_fit(const struct slice *slice)
{
    size_t size = 0;
    for (uint32_t node = 0; node < slice->nodes->count && size <= MAX_ROW_BYTES; node++)
        size += size_of_row(slice, node);
    return size <= MAX_ROW_BYTES;
}

static void weigh_side(const struct view *view, struct slice_options options, double *weights)
{
    AUTO(slice_deinit) struct slice slice;
    slice_init(&slice, view, options);
    AUTO(graph_deinit) struct graph graph;
    graph_init(&graph, &slice, GRAPH_NODES);
    for (size_t node = 0; slice.scale > 0 && node < slice.nodes->count; node++) {
        const struct cost *cost = &graph.costs[node];
        weights[node] = MAX(weights[node], (fabs(cost->total) + fabs(cost->self)) / slice.scale);
    }
}

/* By node, its largest share of any metric, or of its change. */
static double *weigh_nodes(const struct slice *slice)
{
    const struct samples *samples = &slice->profile->samples;
    double *weights = allocate_zeroed(slice->nodes->count, sizeof *weights);
    for (uint32_t metric = 0; metric < samples->metric_count; metric++) {
        if (metric && samples_factor(samples, metric, metric - 1) != 0)
            continue;
        weigh_side(slice->view, (struct slice_options){metric, .sides = SIDES_APART}, weights);
        if (slice_is_change(slice))
            weigh_side(slice->view, (struct slice_options){metric, .sides = SIDES_LATER}, weights);
    }
    return weights;
}

static void choose_nodes(struct page_rows *rows, const struct slice *slice, struct nodes *kept)
{
    const struct nodes *all = slice->nodes;
    AUTO_FREE double *weights = weigh_nodes(slice);
    AUTO_FREE struct keyed_id *order = heaviest_first(weights, all->count);
    AUTO_FREE uint32_t *new_ids = ids_create(all->count);
    size_t rank = 0;
    for (size_t size = 0; rank < all->count && size < MAX_ROW_BYTES; rank++) {
        size += size_of_row(slice, order[rank].id);
        new_ids[order[rank].id] = (uint32_t)rank;
        array_push(kept, all->items[order[rank].id]);
    }
    array_push(kept, (struct node){THINNER_FUNCTIONS, .function = NO_ID,
                                   .frame = all->items[order[all->count - 1].id].frame});
    for (size_t joined = rank; joined < all->count; joined++)
        rows->joined_count += weights[order[joined].id] > 0;
    kept->of_frame = ids_create(slice->profile->frames.count);
    for (size_t frame = 0; frame < slice->profile->frames.count; frame++)
        kept->of_frame[frame] = MIN(new_ids[all->of_frame[frame]], (uint32_t)rank);
}

void page_rows_init(struct page_rows *rows, const struct slice *slice)
{
    *rows = (struct page_rows){slice};
    /* Arcs join functions, not rows, and the page filters other rows by their functions. */
    if (slice->profile->evidence != EVIDENCE_STACKS || slice->nodes->granularity != BY_FUNCTION ||
        all_fit(slice))
        return;
    rows->view = *slice->view;
    rows->view.nodes = (struct nodes){.granularity = BY_FUNCTION};
    choose_nodes(rows, slice, &rows->view.nodes);
    slice_init(&rows->own, &rows->view, slice->options);
    rows->slice = &rows->own;
}

void page_rows_deinit(struct page_rows *rows)
{
    slice_deinit(&rows->own);
    nodes_deinit(&rows->view.nodes);
}
