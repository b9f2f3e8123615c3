/* What perf.data and perf script share: events as metrics. */
#pragma once

#include "formats/format.h"

enum { MAX_PERF_EVENTS = MAX_METRICS / 2 };

struct perf_columns {
    uint32_t count; /* of samples */
    uint32_t sum;   /* of their periods; NO_ID if those are not known */
};

/* Adds an event's metrics. The first event is the default. At most MAX_PERF_EVENTS may be added. */
struct perf_columns perf_add_event(struct profile *profile, struct text name, bool has_periods);
/* Makes processor time the default, for text, in which events come in order of chance. */
void perf_prefer_cpu_event(struct profile *profile, struct text first_event);
void perf_add_sample(struct profile *profile, struct perf_columns columns, struct ids stack,
                     uint32_t labels, uint64_t period);
void perf_warn_lost(const struct input *input, double lost, double kept);
