#include "formats/perf/metrics.h"

#include "formats/cut_stacks.h"
#include "model/event_names.h"

/* More than kinds of core, times levels, times host and guest. */
enum { MAX_PARTS = 24 };

/* The better default comes last. */
enum merit { MERIT_NONE, MERIT_TRACING, MERIT_WAITING, MERIT_OTHER, MERIT_SOME_CYCLES, MERIT_CPU };

struct part {
    struct recorded_event *event;
    unsigned scope;
    uint64_t cores; /* 0 for all */
};

/* The events that make one metric. */
struct event_sum {
    const char *plain, *name;
    struct part parts[MAX_PARTS];
    size_t part_count;
    unsigned scope;
    bool has_samples;
};

struct event_sums {
    struct event_sum items[MAX_PERF_METRICS];
    size_t count;
};

void perf_metrics_deinit(struct perf_metrics *metrics)
{
    free(metrics->events.items);
    samples_deinit(&metrics->sums);
    free(metrics->sources.items);
    map_deinit(&metrics->source_ids);
    free(metrics->depths.items);
    map_deinit(&metrics->labelled);
}

static bool complement(const struct part *a, const struct part *b)
{
    unsigned shared = a->scope & b->scope;
    if (a->event->has_periods != b->event->has_periods)
        return false;
    if (!(shared & SCOPE_LEVELS) || !(shared & SCOPE_MACHINES))
        return true;
    return a->cores && b->cores && a->cores != b->cores && a->scope == b->scope;
}

static bool belongs_to(const struct event_sum *sum, const char *plain, const struct part *part)
{
    bool fits = sum->plain == plain && sum->part_count < MAX_PARTS;
    for (size_t i = 0; fits && i < sum->part_count; i++)
        fits = complement(&sum->parts[i], part);
    return fits;
}

/* False if there is no room for it. */
static bool add_to_sums(struct profile *profile, struct event_sums *sums,
                        struct recorded_event *event)
{
    AUTO(event_spelling_deinit)
    struct event_spelling spelling = event_spelling_read(text_of(event->name));
    const char *plain = profile_string(profile, *spelling.metric ? spelling.metric : event->name);
    struct part part = {event, spelling.scope & ~event->excluded, event->cores};
    if (spelling.cores.length)
        part.cores = (uintptr_t)profile_text(profile, spelling.cores);
    if (part.scope & (SCOPE_USER | SCOPE_KERNEL)) /* few processors count it, whatever is asked */
        part.scope &= ~(unsigned)SCOPE_HYPERVISOR;
    event->is_clock |= strcmp(plain, "cpu") == 0;

    struct event_sum *sum = sums->items;
    while (sum < sums->items + sums->count && !belongs_to(sum, plain, &part))
        sum++;
    if (sum == sums->items + MAX_PERF_METRICS)
        return false;
    if (sum == sums->items + sums->count)
        sums->items[sums->count++] = (struct event_sum){plain};
    sum->parts[sum->part_count++] = part;
    sum->scope |= part.scope;
    sum->has_samples |= event->has_samples;
    return true;
}

static bool find_sums(struct perf_metrics *metrics, struct event_sums *sums, bool with_empty)
{
    sums->count = 0;
    array_each (event, &metrics->events) {
        event->count = event->sum = event->label = NO_ID;
        event->has_samples |= event->was_counted;
        if (event->name && (with_empty || event->has_samples) &&
            !add_to_sums(metrics->profile, sums, event))
            return false;
    }
    return true;
}

static enum merit merit_of(const struct event_sum *sum)
{
    const struct recorded_event *event = sum->parts[0].event;
    if (!sum->has_samples)
        return MERIT_NONE;
    if (strcmp(sum->plain, OFF_CPU_EVENT) == 0)
        return MERIT_WAITING;
    if (event->is_tracing || strchr(sum->plain, ':'))
        return MERIT_TRACING;
    if (event->is_clock || strcmp(sum->plain, "cycles") == 0)
        return MERIT_CPU;
    bool are_cycles = strcasestr(sum->plain, "cycles") || strcasestr(sum->plain, "clk_unhalted");
    return are_cycles && !strcasestr(sum->plain, "stall") ? MERIT_SOME_CYCLES : MERIT_OTHER;
}

/* Of two that overlap, the one that counts in more places is the event as users mean it. */
static bool is_wider(const struct event_sum *a, const struct event_sum *b)
{
    if (a->has_samples != b->has_samples)
        return a->has_samples;
    if (a->scope != b->scope)
        return __builtin_popcount(a->scope) > __builtin_popcount(b->scope);
    return a->parts[0].cores && b->parts[0].cores ? a->part_count > b->part_count
                                                  : !a->parts[0].cores && b->parts[0].cores;
}

static bool are_one_name(const char *a, const char *b)
{
    size_t length = MIN(strlen(a), strlen(b));
    const char *rest = a[length] ? a + length : b + length;
    return memcmp(a, b, length) == 0 && (!*rest || strcmp(rest, "_samples") == 0);
}

static bool try_name(struct profile *profile, struct event_sums *sums, struct event_sum *sum,
                     const char *name)
{
    for (size_t i = 0; i < sums->count; i++)
        if (sums->items[i].name && are_one_name(sums->items[i].name, name))
            return false;
    if (strcmp(name, "samples") != 0)
        sum->name = profile_string(profile, name);
    return sum->name != NULL;
}

static void name_sums(struct profile *profile, struct event_sums *sums)
{
    struct event_sum *end = sums->items + sums->count;
    for (struct event_sum *sum = sums->items; sum < end; sum++) {
        struct event_sum *widest = sum;
        for (struct event_sum *other = sum; other < end; other++)
            widest = other->plain == sum->plain && is_wider(other, widest) ? other : widest;
        try_name(profile, sums, widest, sum->plain);
    }
    for (struct event_sum *sum = sums->items; sum < end; sum++) {
        unsigned levels = sum->scope & SCOPE_LEVELS;
        AUTO_FREE char *limited = string_format("%s%s", sum->plain,
                                                levels == SCOPE_USER     ? ":u"
                                                : levels == SCOPE_KERNEL ? ":k"
                                                                         : "");
        if (!sum->name)
            try_name(profile, sums, sum,
                     sum->part_count == 1 ? sum->parts[0].event->name : limited);
        for (size_t number = 2; !sum->name; number++) {
            AUTO_FREE char *numbered = string_format("%s_%zu", limited, number);
            try_name(profile, sums, sum, numbered);
        }
    }
}

static void add_sum(struct profile *profile, const struct event_sum *sum, bool is_default)
{
    const struct recorded_event *first = sum->parts[0].event;
    bool is_time = first->is_clock || strcmp(sum->plain, OFF_CPU_EVENT) == 0;
    AUTO_FREE char *counted = string_format("%s_samples", sum->name);
    uint32_t count = profile_add_metric(profile, is_default ? "samples" : counted, UNIT_COUNT);
    uint32_t periods =
        first->has_periods
            ? profile_add_metric(profile, sum->name, is_time ? UNIT_NANOSECONDS : UNIT_COUNT)
            : NO_ID;
    if (is_default) {
        profile->default_metric = first->has_periods ? periods : count;
        bool is_cpu = first->is_clock || strcmp(sum->plain, "cycles") == 0 ||
                      merit_of(sum) == MERIT_SOME_CYCLES;
        profile->kind = is_cpu ? PROFILE_CPU : PROFILE_OTHER;
    }
    for (const struct part *part = sum->parts; part < sum->parts + sum->part_count; part++) {
        part->event->count = count;
        part->event->sum = periods;
        if (sum->part_count > 1 && part->event->has_samples)
            part->event->label = profile_add_label(
                profile, (struct label){profile_string(profile, EVENT_LABEL), part->event->name});
    }
}

static struct error *add_metrics(struct perf_metrics *metrics)
{
    struct event_sums sums;
    if (!find_sums(metrics, &sums, true) && !find_sums(metrics, &sums, false))
        return error_create("it has samples of more than the limit of %d events", MAX_PERF_METRICS);
    if (!sums.count)
        return error_create("it has no event that takes samples");
    name_sums(metrics->profile, &sums);
    const struct event_sum *best = sums.items;
    for (const struct event_sum *sum = sums.items; sum < sums.items + sums.count; sum++) {
        bool is_fuller = sum->plain == best->plain ? sum->name == sum->plain
                                                   : sum->has_samples && is_wider(sum, best);
        if (merit_of(sum) > merit_of(best) || (merit_of(sum) == merit_of(best) && is_fuller))
            best = sum;
    }
    for (size_t i = 0; i < sums.count; i++)
        add_sum(metrics->profile, &sums.items[i], &sums.items[i] == best);
    return NULL;
}

static uint32_t labels_with_event(struct perf_metrics *metrics, uint32_t set, uint32_t label)
{
    uint32_t *known = map_slot(&metrics->labelled, map_pair(set, label));
    if (*known != NO_ID)
        return *known;
    struct ids own = sequences_get(&metrics->profile->label_sets, set);
    AUTO_FREE id_array labels = {0};
    for (size_t i = 0; i < own.count; i++)
        array_push(&labels, own.items[i]);
    array_push(&labels, label);
    return *known = profile_add_label_set(metrics->profile, labels.items, labels.count);
}

bool perf_time_is_real(uint64_t time)
{
    return time < (uint64_t)1 << 63;
}

static bool is_wait(const struct recorded_event *event)
{
    AUTO(event_spelling_deinit)
    struct event_spelling spelling = event_spelling_read(text_of(event->name));
    return event->has_periods && !event->is_clock &&
           strcmp(*spelling.metric ? spelling.metric : event->name, OFF_CPU_EVENT) == 0;
}

void perf_add_sample(struct perf_metrics *metrics, struct ids stack, struct counted_sample sample,
                     size_t depth)
{
    struct profile *profile = metrics->profile;
    struct recorded_event *event = &metrics->events.items[sample.event];
    if (!event->was_counted)
        event->is_wait = is_wait(event);
    event->was_counted = true;
    event->longest_period = MAX(event->longest_period, sample.period);
    event->lacks_times |= !perf_time_is_real(sample.time);

    uint32_t *source = map_slot(&metrics->source_ids, map_pair(sample.event, sample.labels));
    if (*source == NO_ID) {
        *source = (uint32_t)metrics->sources.count;
        array_push(&metrics->sources, sample);
    }
    uint32_t nowhere = stack.count ? NO_ID : profile_add_no_stack(profile);
    const double values[] = {1, (double)sample.period};
    metrics->sums.metric_count = COUNT_OF(values);
    uint32_t row = samples_add(&metrics->sums, stack.count ? stack : (struct ids){&nowhere, 1},
                               *source, values);
    if (depth)
        depths_set(&metrics->depths, row, depth);
    if (event->lacks_times)
        return;
    /* A wait is recorded as it ends. */
    uint64_t time = sample.time - (event->is_wait ? MIN(sample.period, sample.time) : 0);
    timeline_add(
        &profile->timeline,
        (struct timed_cost){(int64_t)time, row, 0, values[event->has_periods], event->is_wait});
}

static const struct counted_sample *source_of(const struct perf_metrics *metrics, size_t row)
{
    return &metrics->sources.items[metrics->sums.rows.items[row].labels];
}

static uint32_t move_row(struct perf_metrics *metrics, size_t row)
{
    struct profile *profile = metrics->profile;
    const struct counted_sample *source = source_of(metrics, row);
    const struct recorded_event *event = &metrics->events.items[source->event];
    double values[MAX_METRICS];
    memset(values, 0, profile->metrics.count * sizeof *values);
    values[event->count] = samples_values(&metrics->sums, row)[0];
    if (event->sum != NO_ID)
        values[event->sum] = samples_values(&metrics->sums, row)[1];
    if (event->is_clock && event->sum == profile->default_metric) {
        profile->period = MAX(profile->period, (double)event->longest_period);
        profile->period_unit = UNIT_NANOSECONDS;
    }
    struct sample sample = {metrics->sums.rows.items[row].stack, source->labels};
    if (event->label != NO_ID)
        sample.labels = labels_with_event(metrics, sample.labels, event->label);
    return samples_add_row(&profile->samples, sample, values);
}

/* They are added again in the same array, without those of an event that lacks some times. */
static void move_times(struct perf_metrics *metrics, const uint32_t *new_rows)
{
    struct timeline *timeline = &metrics->profile->timeline;
    const struct timeline old = *timeline;
    timeline->events.count = 0;
    timeline->begin = timeline->end = 0;
    timeline->has_origin = false;
    array_each (timed, &old.events) {
        const struct recorded_event *event =
            &metrics->events.items[source_of(metrics, timed->row)->event];
        if (!event->lacks_times)
            timeline_add(timeline,
                         (struct timed_cost){old.origin + timed->time, new_rows[timed->row],
                                             event->sum == NO_ID ? event->count : event->sum,
                                             timed->weight, timed->lasts});
    }
}

struct error *perf_metrics_finish(struct perf_metrics *metrics)
{
    TRY(add_metrics(metrics));
    struct profile *profile = metrics->profile;
    profile->samples.stacks = metrics->sums.stacks;
    metrics->sums.stacks = (struct sequences){0};
    AUTO_FREE uint32_t *new_rows = ids_create(metrics->sums.rows.count);
    AUTO_FREE id_array depths = {0};
    for (size_t row = 0; row < metrics->sums.rows.count; row++) {
        new_rows[row] = move_row(metrics, row);
        if (row < metrics->depths.count && metrics->depths.items[row])
            depths_set(&depths, new_rows[row], metrics->depths.items[row]);
    }
    move_times(metrics, new_rows);
    samples_deinit(&metrics->sums);
    mark_cut_stacks(profile, &depths, KERNEL_DEPTH_LIMIT);
    return NULL;
}

void perf_warn_lost(const struct input *input, double lost, double kept)
{
    if (lost > 0)
        warnings_add(input->warnings, WARN_LOST_SAMPLES,
                     "%s: perf lost %.0f samples (%.1f%%), so busy moments are undercounted; "
                     "record with a lower -F or a larger -m",
                     input->name, lost, 100 * lost / (lost + kept));
}
