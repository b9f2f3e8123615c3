/* Finds the stacks that a collector cut at its depth limit, where the file does not state that. */
#pragma once

#include "model/builder.h"

/* Linux's, unless kernel.perf_event_max_stack was changed. */
enum { KERNEL_DEPTH_LIMIT = 127 };

/* For each row of the samples, how many of its frames count toward the limit. */
void depths_set(id_array *depths, uint32_t row, size_t depth);

/*
 * Hangs the deepest stacks from TRUNCATED_MARK: all of them if that depth is the `usual_limit`, and
 * else those whose outermost frame is seen elsewhere to have a caller.
 */
void mark_cut_stacks(struct profile *profile, const id_array *depths, uint32_t usual_limit);
/* The same for whole stacks and any limit from gperftools' lowest up. */
void mark_deep_stacks(struct profile *profile);
