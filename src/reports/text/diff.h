/* Old, new and change for each row, and the verdict of the gate. */
#pragma once

#include "analysis/compare/diff.h"
#include "reports/report.h"

/* `gate` is NULL without --fail-over. */
void report_diff(const struct report *report, const struct diff *diff, const struct gate *gate,
                 struct buffer *out);

/* "+12.5%" of the row's own old value, or "new" or "gone". */
struct quantity change_percent(const struct change *change);
/* Where the intervals come from, and how far to trust them. */
const char *diff_noise_sentence(const struct diff *diff);
/* The reason for the verdict, not escaped; the caller frees it. */
NEVER_NULL char *verdict_reason(const struct report *report, const struct diff *diff,
                                const struct gate *gate);
/* "pass", "regression" or "inconclusive". */
const char *verdict_name(enum verdict verdict);
