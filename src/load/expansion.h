/*
 * A profile stores a name or an inlined call once and refers to it many times, but reports spell
 * each use out. This one check keeps that work in proportion to the profile, for all of them.
 */
#pragma once

#include "base/error.h"
#include "model/profile.h"

/* For a named profile. The error names the limit. */
MUST_USE struct error *check_expansion(const struct profile *profile);
