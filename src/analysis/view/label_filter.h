/*
 * Choosing samples by label, as Go's pprof does. A condition is `KEY=A,B`, where the value must
 * match one pattern; `A,B`, where each must match some `key:value`; or, with or without `KEY=`, a
 * number or an inclusive range with units: `4kb:1mb`, `:10ms`.
 */
#pragma once

#include "analysis/view/view.h"

/* Sets `labels_pass`, by label set, or leaves it NULL if the view has no conditions. */
MUST_USE struct error *label_filter_apply(struct view *view);
