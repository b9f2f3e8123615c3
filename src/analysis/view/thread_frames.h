/* --by thread, pool and process: a frame that stands for each. */
#pragma once

#include "analysis/view/options.h"
#include "base/error.h"
#include "model/profile.h"

/*
 * Adds the frames, though to no stack, so that filters do not see them. `frames` has one for each
 * label set; the caller frees it. It is an error if the profile does not know its threads.
 */
MUST_USE struct error *add_thread_frames(struct profile *profile, enum granularity granularity,
                                         bool shows_ids, uint32_t **frames);
/* Whether it does. */
bool names_threads(const struct profile *profile, enum granularity granularity);
/* The error for a profile that does not. */
MUST_USE struct error *require_threads(const struct profile *profile, enum granularity granularity);
