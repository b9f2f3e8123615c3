/*
 * The reports that write a profile for other tools. Each writes what the view shows, in an order
 * that does not depend on the inputs', and leaves one note on what its format could not hold. None
 * has settings.
 */
#pragma once

#include "reports/report.h"

/* profile.proto, not yet compressed. It has every metric, and the view's is its default. */
MUST_USE struct error *export_proto(const struct report *report, struct buffer *out);
/* One metric: the view's, or the number of samples if that was not chosen and says the same. */
MUST_USE struct error *export_folded(const struct report *report, struct buffer *out);
/* The view's metric, as one sampled profile. */
MUST_USE struct error *export_speedscope(const struct report *report, struct buffer *out);
/* Every metric, the view's first. A profile's arcs and call counts are written as they are. */
MUST_USE struct error *export_callgrind(const struct report *report, struct buffer *out);
