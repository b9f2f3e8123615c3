/*
 * Two profiles in one, for pictures that show both. Subtracting would cancel the stacks that they
 * share, so the earlier side's samples are negated and kept apart by a label, as Go's pprof does
 * for -diff_base. In any sum, the values then give the change and their sizes give both sides.
 */
#pragma once

#include "analysis/view.h"

#define BASE_LABEL "pprof::base"

struct side {
    const struct profile *profile;
    double factor; /* 1 / runs, to compare means */
};

/*
 * `*both` has stacks, estimated for `metric` (NULL: the default) if need be, and the metrics that
 * the sides share. Its first modules are those of `after`. Release it even after an error.
 */
MUST_USE struct error *profile_of_sides(struct side before, struct side after, const char *metric,
                                        struct profile **both);

/* Whether a view has negative values, and so is of a change. */
static inline bool view_is_change(const struct view *view)
{
    return view->scale != view->total;
}
