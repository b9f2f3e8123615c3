/* Old, new and change for each row, where the change comes from, and the verdict of the gate. */
#pragma once

#include "reports/text/diff_wording.h"

/* `gate` is NULL without --fail-over. */
void report_diff(const struct report *report, const struct diff *diff, const struct gate *gate,
                 struct buffer *out);
