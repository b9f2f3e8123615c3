/* Writes a profile of the gmon family as one gmon.out. No count is ever wrapped or clamped. */
#pragma once

#include "base/buffer.h"
#include "formats/gmon/gmon.h"
#include "model/profile.h"

/*
 * Uses the histograms, arcs and blocks as recorded, so the profile may be named or not. A count too
 * large for its field is written as repeated records. Where that cannot be done, or the profile is
 * not one program's histograms and call counts, nothing is appended and the error says why.
 */
MUST_USE struct error *write_gmon(const struct profile *profile, enum gmon_layout layout,
                                  struct buffer *out);
