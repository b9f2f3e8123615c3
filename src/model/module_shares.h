/* How much of a profile each module accounts for, and how much of that has no name. */
#pragma once

#include "model/profile.h"

/* Fractions of the metric's total, with negative values counted as positive. */
struct share {
    double self;
    double total; /* of stacks that pass through it */
};

struct module_share {
    struct share all, unnamed;
    bool is_used; /* some location is in it */
};

/*
 * One per module, and a last one for unmapped addresses; the caller frees them. Totals take a walk
 * of every stack, so without `with_totals` they are only as large as the self shares.
 */
NEVER_NULL struct module_share *module_shares(const struct profile *profile, uint32_t metric,
                                              bool with_totals);
