/* How far chance alone moves a sampled value. */
#pragma once

#include "analysis/graph/graph.h"

/* The variance of a self value: 0 in an exact profile, NAN if the way it sampled is unknown. */
double sampling_variance(const struct slice *slice, const struct cost *cost);
