/* The frames of each location. Walking stacks reads these, which fit the cache. */
#pragma once

#include "model/profile.h"

struct frame_span {
    uint32_t first, count;
};

/* By location; the caller frees it. */
NEVER_NULL struct frame_span *find_frame_spans(const struct profile *profile, bool with_inlined);

/* Both take the locations leaf first, and append to `frames`. */
void add_frames_leaf_first(const struct frame_span *spans, struct ids locations, id_array *frames);
void add_frames_root_first(const struct frame_span *spans, struct ids locations, id_array *frames);
