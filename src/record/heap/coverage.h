/* Holds what the sampler saw against the memory that the kernel says was used. */
#pragma once

#include "record/collectors/collector.h"
#include "record/heap/own_allocator.h"
#include "record/heap/tracker.h"

/* The RSS that a child of ours has before it execs, which the kernel counts toward its peak. */
uint64_t inheritable_rss(void);
/* Before the run, which may be long and then come to nothing. */
void announce_hidden_allocator(const struct session *session, const struct own_allocator *own);

/* Warns, or fails if next to nothing was seen of a program with an allocator of its own. */
MUST_USE struct error *check_heap_coverage(const struct session *session,
                                           const struct heap_tracker *tracker,
                                           const struct own_allocator *own, uint64_t inherited_rss);
