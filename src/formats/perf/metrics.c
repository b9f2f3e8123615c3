#include "formats/perf/metrics.h"

#include "model/units.h"

static bool is_taken(const struct profile *profile, struct text name)
{
    AUTO_FREE char *sum = string_copy_n(name.data, name.length);
    AUTO_FREE char *count = string_format("%s_samples", sum);
    return profile_find_metric(profile, sum) != NO_ID ||
           profile_find_metric(profile, count) != NO_ID;
}

struct perf_columns perf_add_event(struct profile *profile, struct text name, bool has_periods)
{
    bool is_first = !profile->metrics.count;
    struct text plain = event_metric_name(name);
    bool is_time = text_is(plain, "cpu");
    if (!is_taken(profile, plain)) /* else its modifiers tell it from an earlier event */
        name = plain;
    AUTO_FREE char *metric = string_copy_n(name.data, name.length);
    AUTO_FREE char *counted = string_format("%s_samples", metric);

    struct perf_columns columns = {
        profile_add_metric(profile, is_first ? "samples" : counted, UNIT_COUNT), NO_ID};
    if (has_periods)
        columns.sum = profile_add_metric(profile, metric, is_time ? UNIT_NANOSECONDS : UNIT_COUNT);
    if (is_first) {
        profile->default_metric = has_periods ? columns.sum : columns.count;
        profile->kind = is_time || text_find(plain, "cycles") ? PROFILE_CPU : PROFILE_OTHER;
    }
    return columns;
}

void perf_prefer_cpu_event(struct profile *profile, struct text first_event)
{
    uint32_t cpu = profile_find_metric(profile, "cpu");
    if (cpu == NO_ID)
        cpu = profile_find_metric(profile, "cycles");
    if (cpu == NO_ID || profile->kind == PROFILE_CPU)
        return;
    struct metric *metrics = profile->metrics.items;
    AUTO_FREE char *demoted =
        string_format("%.*s_samples", TEXT_ARGS(event_metric_name(first_event)));
    metrics[0].name = profile_string(profile, demoted);
    metrics[cpu - 1].name = profile_string(profile, "samples");
    profile->default_metric = cpu;
    profile->kind = PROFILE_CPU;
}

void perf_add_sample(struct profile *profile, struct perf_columns columns, struct ids stack,
                     uint32_t labels, uint64_t period)
{
    double values[MAX_METRICS];
    memset(values, 0, profile->metrics.count * sizeof *values);
    values[columns.count] = 1;
    if (columns.sum != NO_ID)
        values[columns.sum] = (double)period;
    if (columns.sum == profile->default_metric &&
        profile->metrics.items[columns.sum].unit == UNIT_NANOSECONDS) {
        profile->period = MAX(profile->period, (double)period);
        profile->period_unit = UNIT_NANOSECONDS;
    }
    profile_add_sample(profile, stack, labels, values);
}

void perf_warn_lost(const struct input *input, double lost, double kept)
{
    if (lost > 0)
        warnings_add(input->warnings, WARN_LOST_SAMPLES,
                     "%s: perf lost %.0f samples (%.1f%%), so busy moments are undercounted; "
                     "record with a lower -F or a larger -m",
                     input->name, lost, 100 * lost / (lost + kept));
}
