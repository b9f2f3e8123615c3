/* Adding profiles together. */
#pragma once

#include "base/warnings.h"
#include "model/builder.h"

/*
 * Adds `factor` times `from` to `into`, which may be fresh from profile_create(). Locations join by
 * module and offset, so load addresses do not matter. Only the metrics that both have are kept,
 * with a note; it is an error if that would lose either one's default metric, or if they hold
 * different kinds of evidence. Arcs without costs, histograms and blocks cannot be negative, so
 * they are left out unless `factor` is 1. A negative one makes other arcs the base's. Events are
 * laid over each other, each run from its own start.
 */
MUST_USE struct error *profile_merge(struct profile *into, const struct profile *from,
                                     double factor, struct warnings *warnings);

NEVER_NULL struct profile *profile_copy(const struct profile *profile);

/* Adds up arcs with the same two ends, and blocks at one location. The first keeps its place. */
void profile_join_counters(struct profile *profile);
