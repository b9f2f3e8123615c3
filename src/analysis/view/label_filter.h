/*
 * Choosing samples by label, as Go's pprof does. A condition is `KEY=A,B`, where the value must
 * match one pattern; `A,B`, where each must match some `key:value`; or, with or without `KEY=`, a
 * number or an inclusive range with units: `4kb:1mb`, `:10ms`.
 */
#pragma once

#include "analysis/view/options.h"
#include "base/error.h"
#include "model/profile.h"

/* Sets `*passes`, by label set, or leaves it NULL if there are no conditions. */
MUST_USE struct error *label_filter_apply(const struct profile *profile,
                                          const struct view_options *options, bool **passes);
