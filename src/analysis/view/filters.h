/* The filters of a view that work on frames. */
#pragma once

#include "analysis/view/options.h"
#include "base/error.h"
#include "model/profile.h"

/* Sets `*marks` to which patterns each frame matches, or leaves it NULL if there are none. */
MUST_USE struct error *mark_frames(const struct profile *profile,
                                   const struct view_options *options, uint8_t **marks);
/* Sets `*is_wrapper` as find_wrappers() does, but spares the frames that a pattern asks to see. */
MUST_USE struct error *mark_wrappers(const struct profile *profile,
                                     const struct view_options *options, const uint8_t *marks,
                                     bool **is_wrapper);
/* Applies the marks to a stack, leaf first. It is left empty if it is discarded. */
void filter_frames(const uint8_t *marks, const struct view_options *options, id_array *frames);
