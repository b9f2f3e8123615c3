/*
 * Profiles that have been read, added up as far as they can be before they are named.
 *
 * Which frames are the collector's own shows only once they have names, and differs from one
 * collector to the next. So only inputs that were collected alike share a batch. There is nearly
 * always one.
 */
#pragma once

#include "symbols/find/bindings.h"

struct batch {
    struct profile *profile;
    struct bindings bindings;
    size_t joined_counters; /* how many arcs and blocks it had when they were last added up */
};

/* A zeroed one is empty. */
struct batches {
    ARRAY(struct batch) list;
};

void batches_deinit(struct batches *batches);
/* Takes over `profile`, also after an error. */
MUST_USE struct error *batches_add(struct batches *batches, struct profile *profile,
                                   struct warnings *warnings);
/* Adds all the batches, with their bindings, to the first. */
MUST_USE struct error *batches_join(struct batches *batches, struct warnings *warnings);
