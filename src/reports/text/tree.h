/* The call tree, from the roots down or from the leaves up. */
#pragma once

#include "reports/report.h"

struct tree_settings {
    bool inverted;
    double min_percent; /* negative to let the report choose */
};

MUST_USE struct error *report_tree(const struct report *report, struct buffer *out);
