/*
 * The reports that write a profile for other tools. Each writes what the view shows, in an order
 * that does not depend on the inputs', and leaves one note on what its format could not hold. None
 * has settings.
 */
#pragma once

#include "reports/report.h"

/* profile.proto, not yet compressed. It has every metric, and the view's is its default. */
MUST_USE struct error *export_proto(const struct report *report, struct buffer *out);
