/* Annotated source: the lines of each function that matches the pattern, with what they cost. */
#pragma once

#include "reports/report.h"

MUST_USE struct error *report_list(const struct report *report, struct buffer *out);
