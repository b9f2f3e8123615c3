/* The filters of a view that work on frames. */
#pragma once

#include "analysis/view/view.h"

/* Sets `frame_marks` to which patterns each frame matches, or leaves it NULL if there are none. */
MUST_USE struct error *mark_frames(struct view *view);

/* Applies the marks to a stack, leaf first. It is left empty if it is discarded. */
void filter_frames(const struct view *view, id_array *frames);
