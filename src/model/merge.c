#include "model/merge.h"

#include "base/containers/sort.h"
#include "model/translation.h"

static const char *first_file(const struct profile *profile)
{
    return profile->origins.count ? profile->origins.items[0].name : "the profile";
}

static struct error *error_unlike(const struct profile *into, const struct profile *from)
{
    AUTO_FREE char *ours = profile_metric_names(into);
    AUTO_FREE char *theirs = profile_metric_names(from);
    return error_create("%s (%s) and %s (%s) measure different things and cannot be added",
                        first_file(into), ours, first_file(from), theirs);
}

static struct error *error_unlike_evidence(const struct profile *into, const struct profile *from)
{
    static const char *const descriptions[] = {
        [EVIDENCE_STACKS] = "call stacks",
        [EVIDENCE_COSTED_ARCS] = "the costs of calls",
        [EVIDENCE_COUNTED_ARCS] = "call counts",
    };
    AUTO_FREE char *ours = profile_metric_names(into);
    AUTO_FREE char *theirs = profile_metric_names(from);
    return error_create("%s (%s) holds %s and %s (%s) holds %s; they cannot be added",
                        first_file(into), ours, descriptions[into->evidence], first_file(from),
                        theirs, descriptions[from->evidence]);
}

static uint32_t counterpart(const struct profile *profile, const struct metric *metric)
{
    uint32_t id = profile_find_metric(profile, metric->name);
    return id != NO_ID && profile->metrics.items[id].unit == metric->unit ? id : NO_ID;
}

static int by_metric_name(const void *context, uint32_t a, uint32_t b)
{
    const struct metric *metrics = context;
    return strcmp(metrics[a].name, metrics[b].name);
}

/*
 * Narrows `into` to the metrics that both have, and finds each one's column in `from`. Where they
 * disagree on the order or the default, the names decide, not which profile came first.
 */
static struct error *align_metrics(struct profile *into, const struct profile *from,
                                   id_array *columns, struct warnings *warnings)
{
    uint32_t their_default = counterpart(into, &from->metrics.items[from->default_metric]);
    if (their_default == NO_ID ||
        counterpart(from, &into->metrics.items[into->default_metric]) == NO_ID)
        return error_unlike(into, from);
    if (by_metric_name(into->metrics.items, their_default, into->default_metric) < 0)
        into->default_metric = their_default;

    AUTO_FREE id_array kept = {0};
    bool same_order = true;
    for (uint32_t id = 0, previous = 0; id < into->metrics.count; id++) {
        uint32_t column = counterpart(from, &into->metrics.items[id]);
        if (column != NO_ID) {
            array_push(&kept, id);
            same_order &= column >= previous;
            previous = column;
        }
    }
    bool narrowed = kept.count < into->metrics.count;
    if (!same_order)
        sort_ids(kept.items, kept.count, by_metric_name, into->metrics.items);
    if (narrowed || !same_order)
        profile_select_metrics(into, IDS_OF(&kept));
    array_each (metric, &into->metrics)
        array_push(columns, counterpart(from, metric));
    if (narrowed || kept.count < from->metrics.count) {
        AUTO_FREE char *names = profile_metric_names(into);
        warnings_note(warnings, "keeping only the metrics that every input has: %s", names);
    }
    return NULL;
}

/* Once the list is full it keeps the comments that sort first, in whatever order they come. */
static void merge_comment(struct profile *into, const char *comment)
{
    size_t count = into->comments.count;
    profile_add_comment(into, comment);
    if (!count || into->comments.count > count)
        return;
    const char **last = into->comments.items;
    array_each (known, &into->comments) {
        if (strcmp(*known, comment) == 0)
            return;
        last = strcmp(*known, *last) > 0 ? known : last;
    }
    if (*comment && strcmp(comment, *last) < 0)
        *last = profile_string(into, comment);
}

static void merge_description(struct profile *into, const struct profile *from)
{
    into->estimated_stacks |= from->estimated_stacks;
    into->traits |= from->traits;
    heap_history_add(&into->heap, &from->heap);
    into->stored_size += from->stored_size;
    into->kind = MAX(into->kind, from->kind);
    into->period = MAX(into->period, from->period);
    if (into->period_unit != from->period_unit ||
        optional_string_order(from->period_name, into->period_name) ||
        optional_string_order(from->period_count_unit, into->period_count_unit))
        into->period_name = into->period_count_unit = NULL;
    if (optional_string_order(from->documentation_url, into->documentation_url) < 0)
        into->documentation_url = profile_string(into, from->documentation_url);
    into->period_unit = MAX(into->period_unit, from->period_unit);
    if (from->start_time && (!into->start_time || from->start_time < into->start_time))
        into->start_time = from->start_time;
    if (__builtin_add_overflow(into->duration, from->duration, &into->duration))
        into->duration = INT64_MAX;
    into->scheduling.all_blocked += from->scheduling.all_blocked;
    into->scheduling.queued += from->scheduling.queued;
    /* One input's patterns must not cut another's stacks. */
    if (optional_string_order(from->drop_frames, into->drop_frames) ||
        optional_string_order(from->keep_frames, into->keep_frames))
        into->drop_frames = into->keep_frames = NULL;
    array_each (comment, &from->comments)
        merge_comment(into, *comment);
    array_each (caveat, &from->caveats)
        profile_add_caveat(into, *caveat);
    array_each (origin, &from->origins)
        profile_add_origin(into, origin->name, origin->format);
    into->origin_count += from->origin_count - from->origins.count;
}

static void scale_values(double *values, const double *recorded, struct ids columns, double factor)
{
    for (size_t i = 0; i < columns.count; i++)
        values[i] = recorded[columns.items[i]] * factor;
}

static bool lacks_times(const struct profile *profile)
{
    return profile->samples.rows.count && !profile->timeline.events.count;
}

/* Thinning would depend on the order of the inputs, so a sum with too many events keeps none. */
static bool can_keep_times(const struct profile *into, const struct profile *from)
{
    size_t ours = into->timeline.events.count, theirs = from->timeline.events.count;
    return !lacks_times(into) && !lacks_times(from) && (!ours || ours + theirs <= MAX_EVENTS);
}

static void merge_samples(struct translation *ids, struct ids columns, double factor,
                          struct warnings *warnings)
{
    const struct samples *samples = &ids->from->samples;
    struct timeline *timeline = &ids->into->timeline;
    bool keeps_times = can_keep_times(ids->into, ids->from) && fabs(factor) == 1;
    AUTO_FREE id_array stack = {0};
    AUTO_FREE uint32_t *rows = allocate(samples->rows.count, sizeof *rows);
    double values[MAX_METRICS];
    for (size_t row = 0; row < samples->rows.count; row++) {
        translate_stack(ids, samples_stack(samples, row), &stack);
        scale_values(values, samples_values(samples, row), columns, factor);
        rows[row] =
            profile_add_sample(ids->into, IDS_OF(&stack),
                               translate_labels(ids, samples->rows.items[row].labels), values);
    }
    if (keeps_times) {
        translate_events(ids, rows, factor);
    } else if (timeline->events.count || ids->from->timeline.events.count) {
        timeline->events.count = 0;
        warnings_note(warnings, "the sum keeps no times: an input has none, or together they have "
                                "over eight million events");
    }
}

static void merge_arcs(struct translation *ids, struct ids columns, double factor)
{
    const struct profile *from = ids->from;
    bool costed = from->evidence != EVIDENCE_COUNTED_ARCS;
    double costs[MAX_METRICS];
    for (size_t i = 0; i < from->arcs.count && (costed || factor == 1); i++) {
        struct arc arc = translate_arc(ids, from->arcs.items[i]);
        arc.is_base ^= factor < 0;
        if (costed)
            scale_values(costs, from->arc_costs.items + i * from->metrics.count, columns, factor);
        profile_add_arc(ids->into, arc, costed ? costs : NULL);
    }
}

static void merge_counters(struct translation *ids)
{
    array_each (recorded, &ids->from->histograms) {
        struct histogram histogram = *recorded;
        histogram.module = translate_module(ids, histogram.module);
        profile_add_histogram(ids->into, &histogram);
    }
    array_each (block, &ids->from->blocks) {
        uint32_t location = translate_location(ids, block->location);
        array_push(&ids->into->blocks, (struct block){location, block->count});
    }
}

struct error *profile_merge(struct profile *into, const struct profile *from, double factor,
                            struct warnings *warnings)
{
    AUTO_FREE id_array columns = {0};
    if (!into->metrics.count) {
        profile_copy_heading(into, from);
        for (uint32_t id = 0; id < from->metrics.count; id++)
            array_push(&columns, id);
    } else if (into->evidence != from->evidence) {
        return error_unlike_evidence(into, from);
    } else {
        TRY(align_metrics(into, from, &columns, warnings));
        merge_description(into, from);
    }

    AUTO(translation_deinit) struct translation ids;
    translation_init(&ids, into, from);
    merge_samples(&ids, IDS_OF(&columns), factor, warnings);
    merge_arcs(&ids, IDS_OF(&columns), factor);
    if (factor == 1)
        merge_counters(&ids);
    return NULL;
}

struct profile *profile_copy(const struct profile *profile)
{
    struct profile *copy = profile_create();
    error_destroy(profile_merge(copy, profile, 1, NULL)); /* cannot fail: it is empty */
    return copy;
}

static void join_arcs(struct profile *profile)
{
    size_t width = profile->evidence == EVIDENCE_COUNTED_ARCS ? 0 : profile->metrics.count;
    struct arc *arcs = profile->arcs.items;
    double *costs = profile->arc_costs.items;
    AUTO(map_deinit) struct map own_rows = {0};
    AUTO(map_deinit) struct map base_rows = {0};
    size_t kept = 0;
    for (size_t id = 0; id < profile->arcs.count; id++) {
        uint32_t *row = map_slot(arcs[id].is_base ? &base_rows : &own_rows,
                                 map_pair(arcs[id].from, arcs[id].to));
        bool is_new = *row == NO_ID;
        if (is_new) {
            *row = (uint32_t)kept++;
            arcs[*row] = arcs[id];
        } else {
            add_saturating(&arcs[*row].calls, arcs[id].calls);
        }
        for (size_t i = 0; i < width; i++)
            costs[*row * width + i] =
                (is_new ? 0 : costs[*row * width + i]) + costs[id * width + i];
    }
    profile->arcs.count = kept;
    profile->arc_costs.count = kept * width;
}

static void join_blocks(struct profile *profile)
{
    struct block *blocks = profile->blocks.items;
    AUTO_FREE uint32_t *rows = ids_create(profile->locations.count);
    size_t kept = 0;
    array_each (block, &profile->blocks) {
        uint32_t *row = &rows[block->location];
        if (*row == NO_ID) {
            *row = (uint32_t)kept++;
            blocks[*row] = *block;
        } else {
            add_saturating(&blocks[*row].count, block->count);
        }
    }
    profile->blocks.count = kept;
}

void profile_join_counters(struct profile *profile)
{
    join_arcs(profile);
    join_blocks(profile);
}
