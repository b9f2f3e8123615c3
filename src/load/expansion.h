/*
 * A profile stores a name, a stack or an inlined call once and refers to it many times, but sums
 * and reports spell each use out. This charges those uses to the budget, once for all of them.
 */
#pragma once

#include "base/error.h"
#include "model/profile.h"

/* For a profile that is named or not. `max_size` is as in base/budget.h. */
MUST_USE struct error *check_expansion(const struct profile *profile, uint64_t max_size);
