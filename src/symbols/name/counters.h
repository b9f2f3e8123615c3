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

/*
 * A function that is inlined after it got its call to mcount takes that along, and its calls are
 * then recorded as calls of the host by the host's caller. The first step, before naming, lists
 * those arcs. The second, after it, makes them calls from the host, or drops them if no DWARF says
 * what was inlined.
 */
void find_inlined_calls(struct profile *profile, const struct bindings *bindings, id_array *arcs);
void settle_inlined_calls(struct profile *profile, struct ids arcs);
