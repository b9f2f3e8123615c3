/* What a recording of CPU and waiting time comes to. Both write nothing for any other profile. */
#pragma once

#include "reports/report.h"

/* One line: elapsed, CPU and waiting time. */
void write_run_summary(struct buffer *out, const struct report *report);
/* Where it waited, if that is what it mostly did. */
void write_wait_summary(struct buffer *out, const struct report *report);
