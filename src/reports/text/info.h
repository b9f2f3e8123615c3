/* What the inputs hold, and for each module its share and where its names came from. */
#pragma once

#include "reports/report.h"

MUST_USE struct error *report_info(const struct report *report, struct buffer *out);
