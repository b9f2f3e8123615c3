/* Writes a profile of the gmon family as one gmon.out. No count is ever wrapped or clamped. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

enum gmon_layout {
    GMON_TAGGED,
    GMON_OLD_BSD, /* becomes 4.4BSD if the rate is not the 100 Hz that it implies */
    GMON_BSD44,
    GMON_OLD_SOLARIS, /* old BSD with a whole word for its size */
};

/*
 * Uses the histograms, arcs and blocks as recorded, so the profile may be named or not. A count too
 * large for its field is written as repeated records. Where that cannot be done, or the profile is
 * not one program's histograms and call counts, nothing is appended and the error says why.
 */
MUST_USE struct error *write_gmon(const struct profile *profile, enum gmon_layout layout,
                                  struct buffer *out);
