/* The look that all text reports share: the heading, colours, bars and aligned cells. */
#pragma once

#include "reports/report.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_HOT, STYLE_WARM, STYLE_COOL };

/* Both do nothing without colour. */
void style_begin(struct buffer *out, const struct report_options *options, enum style style);
void style_end(struct buffer *out, const struct report_options *options, enum style style);

/* Text from a profile, which this escapes. */
void style_text(struct buffer *out, const struct report_options *options, enum style style,
                const char *text);
/* Escaped text, padded to `width` columns: on the left, or on the right if it is negative. */
void style_cell(struct buffer *out, const struct report_options *options, enum style style,
                const char *text, int width);
/* A bar that fills `share` (-1 to 1) of `width` columns, padded to all of them. */
void style_bar(struct buffer *out, const struct report_options *options, double share, int width);

/* A column's `width`, widened if need be to hold `cell` and the gap before it. */
int column_width(int width, struct quantity cell);
/* What the terminal has left for a name after `used` columns: at least 1, or 0 for no limit. */
size_t columns_left(const struct report_options *options, size_t used);

/* "prog · cpu", leaving the line open. */
void style_title(struct buffer *out, const struct report *report);
/* Goes on with a heading if a heap's wrappers and containers were left out. */
void style_blame(struct buffer *out, const struct report *report);
/* "prog · cpu · 1.42 s · 142 samples", and a word if totals are estimates. */
void style_heading(struct buffer *out, const struct report *report);
/* "function", "line" and so on. */
const char *granularity_name(enum granularity granularity);
/* "1,000", "1+176" with recursive calls, or nothing if unknown. */
struct quantity calls_format(const struct cost *cost);
/* A value of the slice's metric with its sign: "+340 ms". */
struct quantity signed_quantity(const struct report *report, double value);
struct quantity signed_count(double count);
struct quantity signed_percent(double part, double whole);

/* The heading of a column of totals: "~total" if they are estimates, which the note explains. */
const char *total_name(const struct slice *slice);
#define ESTIMATED_TOTALS_NOTE \
    "  ~ Estimated: without stacks, a callee's cost is shared among its callers.\n"
