/* For each label key, such as a thread or a tenant, what each of its values cost. */
#pragma once

#include "reports/report.h"

MUST_USE struct error *report_labels(const struct report *report, struct buffer *out);

/* Appends "key=value", not escaped, with each side abridged to `limit` bytes. */
void describe_label(struct buffer *out, const struct label *label, size_t limit);
