/* Cutting a profile down to a part of its run. */
#pragma once

#include "base/error.h"
#include "model/profile.h"

/* Nanoseconds from the start of the run. It holds `begin` but not `end`. A zeroed one is no range.
 */
struct time_range {
    int64_t begin, end;
};

/* "0.5" seconds or "250ms". Empty text leaves `time` as it is. */
bool time_parse(struct text text, int64_t *time);
/* "0.5..2", "250ms..1.5s", "..3" or "1min..". NULL gives no range. */
MUST_USE struct error *time_range_parse(const char *text, struct time_range *range);

/* An error that names the kinds of input with times, if this is none of them. */
MUST_USE struct error *profile_require_times(const struct profile *profile);

/*
 * Leaves what was spent within the range. What lasts across an edge is split there. Events keep
 * their times. A metric that has no times is left out.
 */
MUST_USE struct error *profile_cut(struct profile *profile, struct time_range range);

/* The metrics whose events make up `metric`, one bit each; 0 if it has no times. */
uint64_t profile_timed_sources(const struct profile *profile, uint32_t metric);
