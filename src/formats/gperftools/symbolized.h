/*
 * The symbolized files of `pprof --raw`: a table of names, then a profile.
 *
 *     --- symbol
 *     binary=PROGRAM
 *     0xADDRESS OUTERMOST--INLINED--INNERMOST
 *     ---
 *     --- profile
 *
 * The profile is either the bytes that a server sent, in any format, or records that pprof has
 * rewritten (gperftools_cpu.h). Names are demangled; there are no files or lines.
 */
#pragma once

#include "base/buffer.h"
#include "formats/format.h"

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
