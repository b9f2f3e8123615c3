/* How far chance alone moves a sampled value. */
#pragma once

#include "analysis/graph.h"

/* The variance of a self value: 0 if the profile is exact, NAN if it does not say how it sampled.
 */
double sampling_variance(const struct view *view, const struct cost *cost);
