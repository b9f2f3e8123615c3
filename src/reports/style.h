/* The look that all text reports share: the heading, colours, bars and aligned cells. */
#pragma once

#include "reports/report.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_HOT, STYLE_WARM, STYLE_COOL };

/* Both do nothing without colour. */
void style_begin(struct buffer *out, const struct report_options *options, enum style style);
void style_end(struct buffer *out, const struct report_options *options, enum style style);

/* Text that is already escaped, padded to `width` columns: on the left, or the right if negative.
 */
void style_cell(struct buffer *out, const struct report_options *options, enum style style,
                const char *text, int width);
/* A bar that fills `share` (-1 to 1) of `width` columns, padded to all of them. */
void style_bar(struct buffer *out, const struct report_options *options, double share, int width);

/* "prog · cpu · 1.42 s · 142 samples", and a word if totals are estimates. */
void style_heading(struct buffer *out, const struct report *report);
/* "function", "line" and so on. */
const char *granularity_name(enum granularity granularity);
/* "1,000", "1+176" with recursive calls, or nothing if unknown. */
struct quantity calls_format(const struct cost *cost);
