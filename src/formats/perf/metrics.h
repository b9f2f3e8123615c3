/*
 * What perf.data and perf script share: events as metrics. Events that count one thing in different
 * places, such as two kinds of core or :u and :k, are one metric; any that may overlap are not.
 */
#pragma once

#include "formats/format.h"

enum { MAX_PERF_METRICS = MAX_METRICS / 2 };

#define OFF_CPU_EVENT "offcpu-time"

struct recorded_event {
    const char *name; /* a string of the profile; NULL for an event that takes no samples */
    bool has_samples, has_periods;
    bool lacks_times; /* some of its samples do, so it cannot be cut to a range */

    /* What the file says beside the name, or zeros. */
    unsigned excluded; /* of event_names.h's scope */
    uint32_t cores;
    bool is_clock, is_tracing;

    /* Set by perf_add_sample(). */
    bool was_counted, is_wait;
    uint64_t longest_period;

    /* Set by perf_metrics_finish(). */
    uint32_t count; /* the metric of its samples; NO_ID if it has none */
    uint32_t sum;   /* that of their periods; NO_ID if those are not known */
    uint32_t label; /* NO_ID unless it shares them with other events */
};

struct counted_sample {
    uint32_t event, labels;
    uint64_t period;
    uint64_t time; /* in nanoseconds */
};

/*
 * Zero it and set `profile` to begin. Which events are one metric, and which is the default,
 * depends on them all, so samples are summed by event until the end.
 */
struct perf_metrics {
    struct profile *profile;
    ARRAY(struct recorded_event) events;
    struct samples sums;                  /* a count and a period; their labels are sources */
    ARRAY(struct counted_sample) sources; /* each an event and a thread's labels */
    struct map source_ids;
    id_array depths;     /* by row of `sums` */
    struct map labelled; /* a thread's labels and an event, to those with the event's */
};

void perf_metrics_deinit(struct perf_metrics *metrics);
/* Its event must be listed. `depth` is as in cut_stacks.h, or 0. */
void perf_add_sample(struct perf_metrics *metrics, struct ids stack, struct counted_sample sample,
                     size_t depth);
/* Gives the profile its metrics, with a default, and its samples. */
MUST_USE struct error *perf_metrics_finish(struct perf_metrics *metrics);

/* False for the made-up times of the waits that `--off-cpu` sums up at the end. */
bool perf_time_is_real(uint64_t time);
void perf_warn_lost(const struct input *input, double lost, double kept);
