/* The exporters that need more than a report may use. */
#pragma once

#include "reports/export.h"

/* profile.proto with gzip, as other tools expect it. */
MUST_USE struct error *export_proto_gzip(const struct report *report, struct buffer *out);
