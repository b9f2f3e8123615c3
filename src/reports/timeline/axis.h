/* What the timelines share: their steps, the scale above them, and the columns of their CSV. */
#pragma once

#include "analysis/time/series.h"
#include "reports/records.h"

/* The terminal's, or a usual one. */
size_t timeline_width(const struct report_options *options);
/* The steps of --step, or as many as fit beside `margins` columns but none under `least`. */
MUST_USE struct error *choose_time_grid(const struct report *report, int64_t begin, int64_t end,
                                        size_t margins, int64_t least, struct time_grid *grid);

/* In seconds, as --time takes them. The run's end is rounded up to a tenth of a step. */
struct quantity seconds_format(int64_t time, int64_t step);
/* A line of times that starts `indent` columns in. */
void write_time_axis(struct buffer *out, const struct report *report, const struct time_grid *grid,
                     size_t indent);
/* A block that fills `share` of a line from below; any share above 0 shows. */
const char *block_of(double share);

struct timed_records {
    struct records records;
    struct string_pool strings;
    string_array times;
};

/* Goes as far as `start` and `step`. */
void timed_records_begin(struct timed_records *timed, const struct report *report,
                         struct buffer *out, const struct time_grid *grid);
void timed_records_end(struct timed_records *timed);
