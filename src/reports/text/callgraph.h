/* Each function with its callers above it and its callees below. */
#pragma once

#include "reports/report.h"

/* With a pattern in the options, only the functions that match: that is `peek`. */
MUST_USE struct error *report_callgraph(const struct report *report, struct buffer *out);
