/* What grows across a series of dumps, and where the leaks are allocated. */
#pragma once

#include "analysis/compare/trend.h"
#include "reports/report.h"

/* `dumps` has the name of each dump's file. */
void report_trend(const struct report *report, const struct trend *trend, const string_array *dumps,
                  struct buffer *out);
