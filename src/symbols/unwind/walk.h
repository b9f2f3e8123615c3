/*
 * Walks a stack from a snapshot of a thread: by the unwind tables where there are any, and by frame
 * pointers through generated code and Go's. The recorder and perf.data share it.
 */
#pragma once

#include "symbols/unwind/places.h"

/* Leaf first; there is at least that. False if the outer end of the stack was not reached. */
bool walk_stack(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                unwound_frames *frames);
