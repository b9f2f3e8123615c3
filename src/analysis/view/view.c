#include "analysis/view/view.h"

#include "analysis/view/filters.h"
#include "analysis/view/label_filter.h"
#include "analysis/view/wrappers.h"

static bool *find_inlined(const struct profile *profile)
{
    bool *is_inlined = allocate_zeroed(profile->frames.count, sizeof *is_inlined);
    array_each (location, &profile->locations)
        for (uint32_t i = 0; i + 1 < location->frame_count; i++)
            is_inlined[location->first_frame + i] = true;
    return is_inlined;
}

struct error *view_init(struct view *view, const struct profile *profile,
                        const struct view_options *options)
{
    *view = (struct view){.profile = profile, .options = *options};
    view->spans = find_frame_spans(profile, !options->no_inlines);
    view->is_inlined = find_inlined(profile);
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
    free(view->is_inlined);
    free(view->frame_marks);
    free(view->is_wrapper);
    free(view->labels_pass);
    free(view->thread_frames);
    *view = (struct view){0};
}

void view_location_frames(const struct view *view, uint32_t location, id_array *frames)
{
    frames->count = 0;
    add_frames_leaf_first(view->spans, (struct ids){&location, 1}, frames);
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
    frames->count = 0;
    add_frames_leaf_first(view->spans, stack, frames);
    view_filter(view, frames);
}

void view_add_thread(const struct view *view, uint32_t labels, id_array *frames)
{
    if (!view->thread_frames || !frames->count)
        return;
    frames->count = is_by_thread(view->options.granularity) ? 0 : frames->count;
    array_push(frames, view->thread_frames[labels]);
}
