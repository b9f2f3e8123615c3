/*
 * A way of looking at a Profile: some filters, and what counts as one row.
 *
 * A view changes nothing, and owns what it matched. Patterns are matched once per function and file
 * when it is made; stacks are filtered as they are read. Values are read through a slice (slice.h).
 */
#pragma once

#include "analysis/view/nodes.h"
#include "base/error.h"
#include "model/frame_spans.h"
#include "model/stack_order.h"

struct view {
    const struct profile *profile;
    struct view_options options;
    bool filtered; /* stacks or frames may be missing */
    struct nodes nodes;
    struct frame_span *spans; /* by location */
    bool *is_inlined;         /* by frame */
    uint8_t *frame_marks;     /* NULL without filters on frames */
    bool *is_wrapper;         /* by frame; NULL unless some stack loses any (wrappers.h) */
    bool *labels_pass;        /* by label set; NULL without filters on labels */
    uint32_t *thread_frames;  /* by label set, for --by thread (thread_frames.h); else NULL */
    const struct stack_order *order; /* borrowed; or NULL */
};

/* It needs view_deinit() even after an error; so does a zeroed one. */
MUST_USE struct error *view_init(struct view *view, const struct profile *profile,
                                 const struct view_options *options);
void view_deinit(struct view *view);

static inline uint32_t view_function(const struct view *view, uint32_t frame)
{
    return frame_function(view->profile, frame, view->options.keep_clones);
}

/* Sets `frames` to the ids of those that the filters leave of a stack, leaf first. */
void view_stack_frames(const struct view *view, struct ids stack, id_array *frames);
/* The frames of one location, innermost first and not filtered. */
void view_location_frames(const struct view *view, uint32_t location, id_array *frames);
/* Leaves of some frames, leaf first, what the filters do. */
void view_filter(const struct view *view, id_array *frames);
/* Then adds the frame of the labels' thread, if the view has those. */
void view_add_thread(const struct view *view, uint32_t labels, id_array *frames);
