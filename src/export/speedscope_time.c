#include "export/speedscope_time.h"

#include "base/containers/sort.h"
#include "base/escape.h"
#include "base/json.h"
#include "export/names.h"
#include "model/threads.h"
#include "model/time_range.h"
#include "model/units.h"

static const char *const thread_keys[] = {THREAD_LABEL, THREAD_ID_LABEL, PROCESS_LABEL,
                                          PROCESS_ID_LABEL};

const char *speedscope_unit(enum unit unit)
{
    static const char *const units[] = {
        [UNIT_COUNT] = "none", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"};
    return units[unit];
}

void speedscope_write_stack(struct buffer *out, struct ids functions, const uint32_t *indexes)
{
    for (size_t i = 0; i < functions.count; i++) {
        buffer_putc(out, i ? ',' : '[');
        buffer_u64(out, indexes[functions.items[i]], 0);
    }
    buffer_putc(out, ']');
}

void tracks_deinit(struct thread_tracks *tracks)
{
    sequences_deinit(&tracks->stacks);
    array_each (track, &tracks->list)
        free(track->stretches.items);
    free(tracks->list.items);
}

/* A row of the samples while its value is shared among its events. */
struct row_share {
    double value, weight;       /* its own, and that of all its events */
    double given, weight_given; /* the same so far */
    uint32_t track, stack;
};

static uint32_t track_of(struct thread_tracks *tracks, struct sequences *threads, uint32_t set)
{
    const struct profile *profile = tracks->profile;
    uint32_t labels[COUNT_OF(thread_keys)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(thread_keys); i++) {
        const struct label *label = profile_find_label(profile, set, thread_keys[i]);
        if (label)
            labels[count++] = (uint32_t)(label - profile->labels.items);
    }
    tracks->has_other_labels |= count < sequences_get(&profile->label_sets, set).count;
    uint32_t track = sequences_intern(threads, (struct ids){labels, count});
    if (track == tracks->list.count)
        array_push(&tracks->list, (struct thread_track){set});
    return track;
}

static bool place_rows(struct thread_tracks *tracks, struct row_share *shares)
{
    const struct profile *profile = tracks->profile;
    AUTO(sequences_deinit) struct sequences threads = {0};
    AUTO_FREE id_array functions = {0};
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        struct row_share *share = &shares[row];
        share->value = samples_values(&profile->samples, row)[profile->default_metric];
        if (share->value == 0)
            continue;
        if (!(share->value > 0 && share->value < 0x1p53 && share->weight > 0))
            return false;
        function_stack(profile, row, &functions);
        share->stack = sequences_intern(&tracks->stacks, IDS_OF(&functions));
        share->track = track_of(tracks, &threads, profile->samples.rows.items[row].labels);
    }
    return tracks->list.count;
}

bool tracks_init(struct thread_tracks *tracks, const struct profile *snapshot)
{
    tracks->profile = snapshot;
    uint64_t sources = profile_timed_sources(snapshot, snapshot->default_metric);
    if (!sources)
        return false;
    AUTO_FREE struct row_share *shares =
        allocate_zeroed(snapshot->samples.rows.count, sizeof *shares);
    array_each (event, &snapshot->timeline.events) {
        if (sources >> event->metric & 1 && event->weight < 0)
            return false;
        shares[event->row].weight += sources >> event->metric & 1 ? event->weight : 0;
    }
    if (!place_rows(tracks, shares))
        return false;
    array_each (event, &snapshot->timeline.events) {
        struct row_share *share = &shares[event->row];
        if (!(sources >> event->metric & 1) || share->value == 0)
            continue;
        share->weight_given += event->weight;
        double part = share->weight_given / share->weight;
        double due = part < 1 ? MIN(round(share->value * part), share->value) : share->value;
        struct thread_track *track = &tracks->list.items[share->track];
        if (due > share->given)
            array_push(&track->stretches, (struct timed_share){event->time, due - share->given,
                                                               share->stack, event->lasts});
        track->total += due - share->given;
        share->given = due;
    }
    return true;
}

/*
 * A sample stands for about a period, so one that comes less than that after the last continues it;
 * a wait does if only the rounding of its length parts them.
 */
static double start_after(const struct timed_share *stretch, double previous_end,
                          double previous_weight)
{
    double slack = stretch->lasts ? previous_weight * 0x1p-22 + 1 : stretch->weight;
    return (double)stretch->time - slack < previous_end && previous_weight > 0
               ? previous_end
               : (double)stretch->time;
}

/* A thread's time does not overlap, unless several runs were added or the thread is unknown. */
static bool fits_in_a_row(const struct thread_tracks *tracks, const struct thread_track *track)
{
    const struct profile *profile = tracks->profile;
    double tolerance = (double)profile->timeline.end / 100, end = 0, weight = 0, longest = 0;
    array_each (stretch, &track->stretches) {
        double start = start_after(stretch, end, weight);
        longest = MAX(longest, stretch->lasts ? 0 : stretch->weight);
        if (start - (double)stretch->time > tolerance + 2 * longest)
            return false;
        weight = stretch->weight;
        end = start + weight;
    }
    return profile->metrics.items[profile->default_metric].unit == UNIT_NANOSECONDS;
}

struct event_writer {
    struct buffer *out;
    const uint32_t *indexes;
    struct ids open;
    size_t count;
};

static void write_event(struct event_writer *writer, char type, uint32_t function, double time)
{
    struct buffer *out = writer->out;
    buffer_puts(out, writer->count++ ? ",\n{\"type\":\"" : "\n{\"type\":\"");
    buffer_putc(out, type);
    buffer_puts(out, "\",\"frame\":");
    buffer_u64(out, writer->indexes[function], 0);
    buffer_puts(out, ",\"at\":");
    write_number(out, time);
    buffer_putc(out, '}');
}

static void change_stack(struct event_writer *writer, struct ids stack, double time)
{
    size_t common = 0;
    while (common < MIN(stack.count, writer->open.count) &&
           stack.items[common] == writer->open.items[common])
        common++;
    for (size_t level = writer->open.count; level > common; level--)
        write_event(writer, 'C', writer->open.items[level - 1], time);
    for (size_t level = common; level < stack.count; level++)
        write_event(writer, 'O', stack.items[level], time);
    writer->open = stack;
}

/* Returns the time at which it ends. */
static double write_evented(const struct thread_tracks *tracks, const struct thread_track *track,
                            const uint32_t *indexes, struct buffer *out)
{
    static const uint32_t no_frames[1];
    const struct ids nothing = {no_frames, 0};
    struct event_writer writer = {out, indexes, nothing};
    double end = 0, weight = 0;
    buffer_puts(out, "}, \"type\": \"evented\", \"events\": [");
    array_each (stretch, &track->stretches) {
        double start = start_after(stretch, end, weight);
        if (start > end)
            change_stack(&writer, nothing, end);
        change_stack(&writer, sequences_get(&tracks->stacks, stretch->stack), start);
        weight = stretch->weight;
        end = start + weight;
    }
    change_stack(&writer, nothing, end);
    buffer_putc(out, ']');
    return MAX(end, (double)tracks->profile->timeline.end);
}

/* The viewer shows only the order of these samples. Their times are for hotarc. */
static double write_sampled(const struct thread_tracks *tracks, const struct thread_track *track,
                            const uint32_t *indexes, struct buffer *out)
{
    const struct timed_share *first = track->stretches.items;
    bool all_last = true;
    buffer_puts(out, ", \"times\": [");
    array_each (stretch, &track->stretches) {
        buffer_puts(out, stretch > first ? "," : "");
        buffer_u64(out, (uint64_t)stretch->time, 0);
        all_last &= stretch->lasts;
    }
    buffer_printf(out, "], \"lasts\": %d},\n \"type\": \"sampled\", \"samples\": [", all_last);
    array_each (stretch, &track->stretches) {
        json_item(out, (size_t)(stretch - first));
        speedscope_write_stack(out, sequences_get(&tracks->stacks, stretch->stack), indexes);
    }
    buffer_puts(out, "],\n \"weights\": [");
    array_each (stretch, &track->stretches) {
        buffer_puts(out, stretch > first ? "," : "");
        write_number(out, stretch->weight);
    }
    buffer_putc(out, ']');
    return track->total;
}

/* Leaves the object "hotarc" open. */
static void write_heading(const struct profile *profile, uint32_t set, struct buffer *out)
{
    const struct metric *metric = &profile->metrics.items[profile->default_metric];
    char *values[COUNT_OF(thread_keys)];
    for (size_t i = 0; i < COUNT_OF(thread_keys); i++) {
        const struct label *label = profile_find_label(profile, set, thread_keys[i]);
        values[i] = label ? label_format(label) : NULL;
    }
    const char *thread = values[0], *id = values[1];
    AUTO_FREE char *name = id ? string_format("%s (%s)", thread ? thread : "thread", id)
                              : string_copy(thread ? thread : metric->name);
    buffer_puts(out, "{\"name\": ");
    escape_json(out, name);
    json_string(out, "unit", speedscope_unit(metric->unit));
    buffer_puts(out, ", \"hotarc\": {\"metric\": ");
    escape_json(out, metric->name);
    for (size_t i = 0; i < COUNT_OF(thread_keys); i++) {
        if (values[i])
            json_string(out, thread_keys[i], values[i]);
        free(values[i]);
    }
}

static int by_falling_weight(const void *context, uint32_t a, uint32_t b)
{
    const struct thread_track *tracks = context;
    return COMPARE(tracks[b].total, tracks[a].total);
}

void tracks_write(const struct thread_tracks *tracks, const uint32_t *indexes, struct buffer *out)
{
    AUTO_FREE uint32_t *order = ids_in_order(tracks->list.count);
    sort_ids(order, tracks->list.count, by_falling_weight, tracks->list.items);
    buffer_puts(out, ",\n \"profiles\": [");
    for (size_t i = 0; i < tracks->list.count; i++) {
        const struct thread_track *track = &tracks->list.items[order[i]];
        json_item(out, i);
        write_heading(tracks->profile, track->labels, out);
        double end = fits_in_a_row(tracks, track) ? write_evented(tracks, track, indexes, out)
                                                  : write_sampled(tracks, track, indexes, out);
        buffer_puts(out, ", \"startValue\": 0");
        json_number(out, "endValue", end);
        buffer_putc(out, '}');
    }
    buffer_puts(out, "]}\n");
}
