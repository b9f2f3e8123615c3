/* Prepares the gmon family's coarse records for naming, once functions' ranges are known. */
#pragma once

#include "symbols/find/bindings.h"

/* Adds each histogram's ticks to the samples. A bin that spans functions is split by length. */
MUST_USE struct error *spread_histograms(struct profile *profile, const struct bindings *bindings);

/*
 * glibc rounds a caller's address down, often into the wrong line and sometimes into the function
 * before. Replaces it by the real return address where the call can be found in the code.
 */
void sharpen_callers(struct profile *profile, const struct bindings *bindings);
