#include "analysis/graph/sampling.h"

#include <math.h>

double sampling_variance(const struct slice *slice, const struct cost *cost)
{
    const struct profile *profile = slice->profile;
    if (cost->self == 0 || profile->evidence == EVIDENCE_COSTED_ARCS)
        return 0;
    /* A difference or a mean no longer says how many samples are behind it. */
    if (slice->view->options.mean || slice_is_change(slice))
        return NAN;
    if (cost->samples > 0)
        return cost->self * cost->self / cost->samples;
    if (profile->kind != PROFILE_HEAP)
        return NAN;
    /* An upper bound, reached when objects are much smaller than the period. */
    return slice_metric(slice)->unit == UNIT_BYTES || profile->period == 0
               ? cost->self * profile->period
               : NAN;
}
