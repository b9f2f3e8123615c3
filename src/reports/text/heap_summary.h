/* What a heap recording comes to, in two lines. */
#pragma once

#include "reports/report.h"

/* The metric that tells most about a recording; NULL for the profile's default. */
const char *heap_summary_metric(const struct profile *profile);
/* Writes nothing unless the profile has a peak. */
void write_heap_summary(struct buffer *out, const struct report *report);
/* Below the rows: what to run if most of the peak is behind a wrapper of the program's own. */
void write_wrapper_hint(struct buffer *out, const struct report *report);
