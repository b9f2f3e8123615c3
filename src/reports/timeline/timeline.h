/* Cost over time: a lane for each thread and the run's phases, or for a heap the memory in use. */
#pragma once

#include "reports/report.h"
#include "reports/timeline/settings.h"

MUST_USE struct error *report_timeline(const struct report *report, struct buffer *out);
/* For a profile whose heap has `levels`. */
MUST_USE struct error *report_heap_timeline(const struct report *report, struct buffer *out);
