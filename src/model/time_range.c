#include "model/time_range.h"

#include "model/builder.h"
#include "model/units.h"

bool time_parse(struct text text, int64_t *time)
{
    double number;
    text = text_trim(text);
    if (!text.length)
        return true;
    if (!text_take_double(&text, &number) || number < 0)
        return false;
    text = text_trim(text);
    const struct unit_name *unit = unit_named(text.length ? text : text_of("s"));
    if (!unit || unit->unit != UNIT_NANOSECONDS)
        return false;
    *time = (int64_t)fmin(round(number * unit->size), 0x1p62);
    return true;
}

struct error *time_range_parse(const char *text, struct time_range *range)
{
    *range = (struct time_range){0, text ? INT64_MAX : 0};
    if (!text)
        return NULL;
    const char *dots = strstr(text, "..");
    if (!dots || !time_parse(text_between(text, dots), &range->begin) ||
        !time_parse(text_of(dots + 2), &range->end))
        return error_usage("--time '%s': not a range such as 2..3.5, 250ms..1.5s, ..10 or 1min..",
                           text);
    return range->begin < range->end
               ? NULL
               : error_usage("--time '%s': the range must end after it begins", text);
}

struct error *profile_require_times(const struct profile *profile)
{
    if (profile->timeline.events.count || profile->timeline.is_cut)
        return NULL;
    if (profile->heap.levels.count)
        return error_create("%s: a heap recording keeps only the times of its total, which `hotarc "
                            "timeline` draws; `hotarc trend` follows functions through its dumps",
                            profile_file_name(profile));
    return error_create(
        "%s: this profile holds no times; those from `hotarc record`, perf.data, `perf script`, "
        "V8, speedscope, the Firefox Profiler and Chrome traces do",
        profile_file_name(profile));
}

static uint64_t bit_of(uint32_t metric)
{
    return metric == NO_ID ? 0 : (uint64_t)1 << metric;
}

static uint64_t metrics_with_events(const struct profile *profile)
{
    uint64_t timed = 0;
    array_each (event, &profile->timeline.events)
        timed |= bit_of(event->metric);
    return timed;
}

/* The metric whose samples `metric` counts, or NO_ID. */
static uint32_t counted_by(const struct profile *profile, uint64_t timed, uint32_t metric)
{
    for (uint32_t id = 0; id < profile->metrics.count; id++)
        if (timed & bit_of(id) && id != metric && profile_sample_metric(profile, id) == metric)
            return id;
    return NO_ID;
}

static uint64_t sources_of(const struct profile *profile, uint64_t timed, uint32_t metric)
{
    if (timed & bit_of(metric))
        return bit_of(metric);
    if (strcmp(profile->metrics.items[metric].name, "wall") == 0)
        return bit_of(profile_find_metric(profile, "cpu")) |
               bit_of(profile_find_metric(profile, "wait"));
    return bit_of(counted_by(profile, timed, metric));
}

uint64_t profile_timed_sources(const struct profile *profile, uint32_t metric)
{
    return sources_of(profile, metrics_with_events(profile), metric);
}

/* The events of one row, for one metric. */
struct row_events {
    double weight, weight_within;
    int32_t count, count_within; /* what was subtracted counts -1 */
    bool has_outside;
};

static void add_to_tally(struct row_events *tally, const struct event *event,
                         struct time_range range)
{
    double within = event_weight_within(event, range.begin, range.end);
    int sign = event->weight < 0 ? -1 : 1;
    tally->weight += event->weight;
    tally->weight_within += within;
    tally->count += sign;
    bool starts_within = event->time >= range.begin && event->time < range.end;
    tally->count_within += starts_within ? sign : 0;
    tally->has_outside |= within != event->weight || !starts_within;
}

static double value_within(double value, const struct row_events *tally, bool is_count)
{
    if (!tally->has_outside)
        return value; /* exactly, which the weights are not */
    if (!is_count)
        return tally->weight_within;
    if (value == tally->count)
        return tally->count_within;
    return tally->weight == 0 ? 0 : round(value * tally->weight_within / tally->weight);
}

static void cut_metric(struct profile *profile, uint32_t metric, uint64_t timed,
                       struct time_range range)
{
    struct samples *samples = &profile->samples;
    uint64_t sources = sources_of(profile, timed, metric);
    bool is_count = !(timed & bit_of(metric)) && counted_by(profile, timed, metric) != NO_ID;
    AUTO_FREE struct row_events *tallies = allocate_zeroed(samples->rows.count, sizeof *tallies);
    array_each (event, &profile->timeline.events)
        if (sources & bit_of(event->metric))
            add_to_tally(&tallies[event->row], event, range);
    for (size_t row = 0; row < samples->rows.count; row++) {
        double *value = &samples->values.items[row * samples->metric_count + metric];
        *value = value_within(*value, &tallies[row], is_count);
    }
}

static void cut_events(struct timeline *timeline, struct time_range range)
{
    size_t kept = 0;
    array_each (event, &timeline->events) {
        event->weight = (float)event_weight_within(event, range.begin, range.end);
        if (event->weight == 0)
            continue;
        event->time = MAX((int64_t)event->time, range.begin);
        timeline->events.items[kept++] = *event;
    }
    timeline->events.count = kept;
    timeline->begin = MAX(timeline->begin, range.begin);
    timeline->end = MAX(MIN(timeline->end, range.end), timeline->begin);
    timeline->is_cut = true;
}

static void drop_empty_rows(struct profile *profile)
{
    AUTO(samples_deinit) struct samples old = profile->samples;
    AUTO_FREE uint32_t *rows = ids_create(old.rows.count);
    profile->samples = (struct samples){.metric_count = old.metric_count};
    for (size_t row = 0; row < old.rows.count; row++)
        if (!samples_row_is_empty(&old, row))
            rows[row] = samples_add(&profile->samples, samples_stack(&old, row),
                                    old.rows.items[row].labels, samples_values(&old, row));
    timeline_move_rows(&profile->timeline, rows);
}

static bool is_empty_metric(const struct samples *samples, uint32_t metric)
{
    for (size_t row = 0; row < samples->rows.count; row++)
        if (samples_values(samples, row)[metric] != 0)
            return false;
    return true;
}

struct error *profile_cut(struct profile *profile, struct time_range range)
{
    TRY(profile_require_times(profile));
    uint64_t timed = metrics_with_events(profile);
    AUTO_FREE id_array kept = {0};
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        if (!sources_of(profile, timed, metric) && !is_empty_metric(&profile->samples, metric))
            continue;
        cut_metric(profile, metric, timed, range);
        array_push(&kept, metric);
    }
    struct timeline *timeline = &profile->timeline;
    cut_events(timeline, range);
    profile_select_metrics(profile, IDS_OF(&kept));
    drop_empty_rows(profile);
    profile->duration = timeline->end - timeline->begin;
    if (profile->start_time && profile->start_time < INT64_MAX - timeline->begin)
        profile->start_time += timeline->begin;
    return NULL;
}
