/* Writes the symbolized files that formats/gperftools/symbolized.c reads. */
#pragma once

#include "base/buffer.h"
#include "base/warnings.h"
#include "model/profile.h"

struct symbolized_contents {
    const struct profile *profile;
    const struct samples *samples; /* the profile's own, or stacks derived from them */
    uint32_t metric;               /* a column of `samples` */
    const uint64_t *starts;   /* by function, 0 if unknown: to tell namesakes apart. May be NULL. */
    const char *program;      /* NULL for the profile's title */
    const char *const *names; /* by function; NULL for their own */
};

/* Writes the rewritten form, which holds one whole, positive value a stack; others get a note. */
void symbolized_write(const struct symbolized_contents *contents, struct warnings *warnings,
                      struct buffer *out);
