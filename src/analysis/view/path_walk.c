#include "analysis/view/path_walk.h"

#include "base/cancel.h"

enum { LOOKAHEAD = 12 };

static void begin(struct path_walk *walk)
{
    const struct samples *samples = walk->slice->samples;
    const struct view *view = walk->slice->view;
    walk->next = walk_part_start(samples, walk->part);
    walk->end = walk_part_start(samples, walk->part + 1);
    if (view->order && view->order->samples == samples)
        walk->next_own = view->order->own[walk->part].items;
    walk->has_filters = view->frame_marks || view->is_wrapper || view->thread_frames ||
                        (walk->next_own && view->options.no_inlines);
}

/* The next row may share the frames of this one, so they are taken even if it is not wanted. */
static uint32_t take_ordered(struct path_walk *walk)
{
    const struct stack_order *order = walk->slice->view->order;
    const struct ordered_row *at = &order->rows[walk->next];
    if (walk->weights && walk->end - walk->next > LOOKAHEAD)
        __builtin_prefetch(&walk->weights[at[LOOKAHEAD].row]);
    walk->row = at->row;
    walk->values = order->values + walk->next++ * order->samples->metric_count;
    walk->shared = MIN(walk->shared, at->shared);
    array_resize(&walk->whole, at->shared + at->own);
    memcpy(walk->whole.items + at->shared, walk->next_own, at->own * sizeof *walk->next_own);
    walk->next_own += at->own;
    return at->labels;
}

static uint32_t take_plain(struct path_walk *walk)
{
    const struct samples *samples = walk->slice->samples;
    walk->row = walk->next++;
    walk->values = samples_values(samples, walk->row);
    walk->whole.count = walk->shared = 0;
    return samples->rows.items[walk->row].labels;
}

static void filter(struct path_walk *walk, uint32_t labels)
{
    const struct view *view = walk->slice->view;
    id_array *frames = &walk->leaf_first;
    array_resize(frames, walk->whole.count);
    uint32_t *next = frames->items;
    for (size_t i = walk->whole.count; i--;) {
        *next = walk->whole.items[i];
        next += !view->options.no_inlines || !view->is_inlined[*next];
    }
    frames->count = (size_t)(next - frames->items);
    view_filter(view, frames);
    view_add_thread(view, labels, frames);
}

static void show_filtered(struct path_walk *walk)
{
    const uint32_t *root = &array_last(&walk->leaf_first);
    size_t count = walk->leaf_first.count;
    size_t shared = 0, most = MIN(count, walk->filtered.count);
    while (shared < most && walk->filtered.items[shared] == *(root - shared))
        shared++;
    array_resize(&walk->filtered, count);
    for (size_t i = shared; i < count; i++)
        walk->filtered.items[i] = *(root - i);
    walk->shared = shared;
    walk->frames = IDS_OF(&walk->filtered);
}

/* False if the filters leave nothing of the row. */
static bool find_frames(struct path_walk *walk, uint32_t labels)
{
    const struct slice *slice = walk->slice;
    if (!walk->has_filters) {
        if (!walk->next_own)
            add_frames_root_first(slice->view->spans, samples_stack(slice->samples, walk->row),
                                  &walk->whole);
        walk->frames = IDS_OF(&walk->whole);
        return walk->frames.count > 0;
    }
    if (walk->next_own)
        filter(walk, labels);
    else
        slice_stack(slice, walk->row, &walk->leaf_first);
    if (walk->leaf_first.count)
        show_filtered(walk);
    return walk->leaf_first.count > 0;
}

bool path_walk_next(struct path_walk *walk)
{
    if (!walk->end)
        begin(walk);
    walk->shared = walk->whole.count;
    while (walk->next < walk->end && !is_cancelled()) {
        uint32_t labels = walk->next_own ? take_ordered(walk) : take_plain(walk);
        walk->value = walk->values[walk->slice->metric];
        if ((walk->weights ? walk->weights[walk->row] : walk->value) != 0 &&
            slice_labels_pass(walk->slice, labels) && find_frames(walk, labels))
            return true;
    }
    free(walk->whole.items);
    free(walk->leaf_first.items);
    free(walk->filtered.items);
    *walk = (struct path_walk){0};
    return false;
}
