/* Whole stacks with their labels, heaviest first. Stacks that look the same are added up. */
#pragma once

#include "reports/report.h"

MUST_USE struct error *report_traces(const struct report *report, struct buffer *out);
