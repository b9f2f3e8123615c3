/* What a slice shows, as a profile of its own in canonical form: what the exporters write. */
#pragma once

#include "analysis/view/slice.h"

enum snapshot_kind {
    SNAPSHOT_STACKS,      /* estimated, and marked so, if the profile has only arcs */
    SNAPSHOT_PREFER_ARCS, /* a profile's arcs stay, unless a filter needs stacks */
};

/* It has all the metrics, with the slice's as the default. The caller destroys it. */
MUST_USE struct error *snapshot_create(const struct slice *slice, enum snapshot_kind kind,
                                       struct profile **snapshot);

/*
 * Rounds the values to whole numbers, carrying each remainder to the next sample so that totals and
 * self values stay within 1. True if that changed anything.
 */
bool samples_round(struct samples *samples);
