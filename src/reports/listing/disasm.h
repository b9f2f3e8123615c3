/* Annotated instructions: the code of each function that matches the pattern, among its source. */
#pragma once

#include "reports/listing/listing.h"

/* For a function that was inlined, it shows the code that holds it. */
MUST_USE struct error *report_disasm(const struct report *report, struct buffer *out);
/* The text of a listing from listing_init_for(), without a heading. */
MUST_USE struct error *disasm_one_function(struct listing *listing);
