#include "analysis/graph/tree_paths.h"

#include <math.h>

#include "analysis/view/path_walk.h"
#include "base/parallel.h"

struct path_collector {
    const struct slice *slice;
    bool inverted;
    const double *weights;
    const uint32_t *step_of_frame;
    struct tree_paths *paths;
};

/* Adds the steps of the frames from `start` on. `lengths` gets how many each frame comes to. */
static void add_steps(const struct path_collector *self, struct ids frames, size_t start,
                      uint32_t *lengths, id_array *steps)
{
    array_reserve(steps, frames.count - start);
    uint32_t *next = steps->items + steps->count;
    const uint32_t *step_of_frame = self->step_of_frame;
    ptrdiff_t stride = self->inverted ? -1 : 1;
    const uint32_t *first = self->inverted ? frames.items + frames.count - 1 : frames.items;
    uint32_t last = start ? step_of_frame[first[start - 1]] : NO_ID;
    uint32_t length = lengths[start];
    for (size_t i = start; i < frames.count; i++) {
        const uint32_t *frame = first + (ptrdiff_t)i * stride;
        uint32_t step = step_of_frame[*frame];
        bool is_other_node = (step ^ last) & ~STEP_INLINED; /* the quick, usual answer */
        if (is_other_node || !slice_is_same_call(self->slice, *frame, frame[-stride])) {
            last = *next++ = step;
            length++;
        }
        lengths[i + 1] = length;
    }
    steps->count = (size_t)(next - steps->items);
}

static void collect_part(void *context, size_t part, size_t worker)
{
    (void)worker;
    const struct path_collector *self = context;
    const struct slice *slice = self->slice;
    struct bundle all = {.first = (uint32_t)walk_part_start(slice->samples, part)};
    struct tree_path *paths = self->paths->paths + all.first;
    AUTO_FREE id_array lengths = {0};
    array_push(&lengths, 0);
    id_array steps = {0};
    for (struct path_walk walk = {slice, part, self->weights}; path_walk_next(&walk);) {
        size_t shared = self->inverted ? 0 : walk.shared;
        array_resize(&lengths, walk.frames.count + 1);
        add_steps(self, walk.frames, shared, lengths.items, &steps);
        uint32_t last_frame = walk.frames.items[self->inverted ? 0 : walk.frames.count - 1];
        double weight = self->weights ? self->weights[walk.row] : fabs(walk.value);
        paths[all.count++] = (struct tree_path){NULL,
                                                lengths.items[shared],
                                                array_last(&lengths),
                                                (uint32_t)walk.row,
                                                self->step_of_frame[last_frame] & ~STEP_INLINED,
                                                walk.value,
                                                weight};
        all.value += walk.value;
        all.weight += weight;
    }
    const uint32_t *next = steps.items;
    for (struct tree_path *path = paths; path < paths + all.count; path++) {
        path->own = next;
        next += path->length - path->shared;
    }
    self->paths->steps[part] = steps;
    self->paths->parts[part] = all;
}

void tree_paths_init(struct tree_paths *paths, const struct slice *slice, bool inverted,
                     const double *weights)
{
    const struct profile *profile = slice->profile;
    *paths = (struct tree_paths){allocate(slice->samples->rows.count, sizeof *paths->paths)};
    AUTO_FREE uint32_t *step_of_frame = ids_create(profile->frames.count);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        step_of_frame[frame] =
            slice->nodes->of_frame[frame] | (slice->view->is_inlined[frame] ? STEP_INLINED : 0);
    parallel_for(slice->view->options.jobs, walk_part_count(slice->samples), collect_part,
                 &(struct path_collector){slice, inverted, weights, step_of_frame, paths});
}

void tree_paths_deinit(struct tree_paths *paths)
{
    free(paths->paths);
    for (size_t part = 0; part < WALK_PARTS; part++)
        free(paths->steps[part].items);
}

struct bundle bundle_split_off(const struct tree_paths *paths, struct bundle *rest, uint32_t depth)
{
    const struct tree_path *first = &paths->paths[rest->first];
    struct bundle taken = {first->own + (depth - first->shared),
                           first->length - depth,
                           rest->first,
                           1,
                           first->value,
                           first->weight};
    for (; taken.count < rest->count && first[taken.count].shared > depth; taken.count++) {
        taken.left = MIN(taken.left, first[taken.count].shared - depth);
        taken.value += first[taken.count].value;
        taken.weight += first[taken.count].weight;
    }
    rest->first += taken.count;
    rest->count -= taken.count;
    return taken;
}
