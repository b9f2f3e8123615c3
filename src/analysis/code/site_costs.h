/* What places in the code cost, for any division of a slice's frames into lines or instructions. */
#pragma once

#include "analysis/graph/graph.h"

struct site_cost {
    double self;
    double total;   /* with what is called, or inlined, there; a recursive stack counts once */
    call_sum calls; /* made from there; 0 unless the profile counts calls */
};

/*
 * The cost of each of `count` sites, for the caller to free. `site_of_frame` may hold NO_ID for
 * frames that are of no interest.
 */
NEVER_NULL struct site_cost *site_costs(const struct slice *slice, const uint32_t *site_of_frame,
                                        size_t count);

static inline bool site_has_cost(const struct site_cost *cost)
{
    return cost->self != 0 || cost->total != 0 || cost->calls;
}
