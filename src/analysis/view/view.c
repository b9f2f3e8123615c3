#include "analysis/view/view.h"

#include "analysis/view/filters.h"
#include "analysis/view/label_filter.h"
#include "analysis/view/wrappers.h"

static void find_spans(struct view *view)
{
    const struct profile *profile = view->profile;
    view->spans = allocate(profile->locations.count, sizeof *view->spans);
    for (size_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        uint32_t count = view->options.no_inlines ? 1 : location->frame_count;
        view->spans[id] =
            (struct frame_span){location->first_frame + location->frame_count - count, count};
    }
}

struct error *view_init(struct view *view, const struct profile *profile,
                        const struct view_options *options)
{
    *view = (struct view){.profile = profile, .options = *options};
    find_spans(view);
    TRY(mark_frames(profile, options, &view->frame_marks));
    TRY(label_filter_apply(profile, options, &view->labels_pass));
    TRY(mark_wrappers(profile, options, view->frame_marks, &view->is_wrapper));
    view->filtered = view->frame_marks || view->labels_pass;
    nodes_init(&view->nodes, profile, options);
    return NULL;
}

void view_deinit(struct view *view)
{
    nodes_deinit(&view->nodes);
    free(view->spans);
    free(view->frame_marks);
    free(view->is_wrapper);
    free(view->labels_pass);
    free(view->thread_frames);
    *view = (struct view){0};
}

/* Few locations have more frames. Writing this many each time saves a branch on the count. */
enum { USUAL_FRAMES = 4 };

static inline void add_frames(const struct view *view, struct ids locations, id_array *frames)
{
    const struct frame_span *spans = view->spans;
    size_t count = 0;
    for (size_t i = 0; i < locations.count; i++)
        count += spans[locations.items[i]].count;
    array_resize(frames, count + USUAL_FRAMES);
    uint32_t *next = frames->items;
    for (size_t i = 0; i < locations.count; i++) {
        struct frame_span span = spans[locations.items[i]];
        for (uint32_t k = 0; k < USUAL_FRAMES; k++)
            next[k] = span.first + k;
        for (uint32_t k = USUAL_FRAMES; k < span.count; k++)
            next[k] = span.first + k;
        next += span.count;
    }
    frames->count = count;
}

void view_location_frames(const struct view *view, uint32_t location, id_array *frames)
{
    add_frames(view, (struct ids){&location, 1}, frames);
}

void view_filter(const struct view *view, id_array *frames)
{
    if (view->frame_marks)
        filter_frames(view->frame_marks, &view->options, frames);
    if (view->is_wrapper)
        drop_wrappers(view->is_wrapper, frames);
}

void view_stack_frames(const struct view *view, struct ids stack, id_array *frames)
{
    add_frames(view, stack, frames);
    view_filter(view, frames);
}
