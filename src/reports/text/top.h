/* The table of the hottest functions, lines, files, modules or addresses. */
#pragma once

#include "reports/report.h"

struct top_settings {
    bool show_error;
};

/* The settings may be NULL. */
MUST_USE struct error *report_top(const struct report *report, struct buffer *out);
