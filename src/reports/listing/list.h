/* Annotated source: the lines of each function that matches the pattern, with what they cost. */
#pragma once

#include "analysis/code/line_costs.h"
#include "reports/listing/listing.h"

MUST_USE struct error *report_list(const struct report *report, struct buffer *out);
/* The text of a listing from listing_init_for(), without a heading. */
MUST_USE struct error *list_one_function(struct listing *listing, const struct line_costs *costs);
