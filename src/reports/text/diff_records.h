/* A comparison as JSON or CSV. */
#pragma once

#include "reports/text/diff_wording.h"

void write_diff_records(const struct report *report, const struct diff *diff,
                        const struct gate *gate, const struct change *rows, size_t row_count,
                        struct buffer *out);
