/*
 * The canonical form of a named profile: its tables are in an order that depends only on what they
 * hold. Whatever is written from it is the same for any order of inputs.
 */
#pragma once

#include "model/profile.h"

/*
 * A copy without unused rows, all-zero samples, histograms and blocks. Addresses are inside the
 * instruction meant. Samples are sorted from the leaf up, so those of one function are together.
 * Events are in the order of time, which counts from the start of what they cover.
 */
NEVER_NULL struct profile *profile_canonical(const struct profile *profile);
