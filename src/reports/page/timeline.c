/* The events, by thread and then by time, packed as web/report/events.js reads them. */
#include <inttypes.h>

#include "base/containers/groups.h"
#include "export/protobuf.h"
#include "model/threads.h"
#include "model/time_range.h"
#include "reports/abridge.h"
#include "reports/page/sections.h"
#include "reports/text/labels.h"

enum { NEW_KIND = 1, NEW_WEIGHT = 2, FLAG_BITS = 2 };

/* What an event is of, once its sample has become a row of the page. */
struct strand {
    uint32_t track;
    uint32_t row; /* NO_ID if the command line's filters left it out */
};

struct track {
    const struct label *identity; /* NULL for the samples that name no thread */
    uint32_t labels;              /* the latest: a thread can be renamed */
};

struct event_packer {
    const struct page *page;
    struct timeline timeline; /* its rows are strands */
    ARRAY(struct strand) strands;
    ARRAY(struct track) tracks;
    int64_t tick; /* in nanoseconds */
};

static const struct label *identity_of(const struct profile *profile, uint32_t set)
{
    static const char *const keys[] = {THREAD_ID_LABEL, THREAD_LABEL, PROCESS_ID_LABEL,
                                       PROCESS_LABEL};
    const struct label *label = NULL;
    for (size_t i = 0; i < COUNT_OF(keys) && !label; i++)
        label = profile_find_label(profile, set, keys[i]);
    return label;
}

static uint32_t add_strand(struct event_packer *self, struct map *tracks, struct map *strands,
                           uint32_t sample)
{
    const struct profile *profile = self->page->slice.profile;
    uint32_t labels = profile->samples.rows.items[sample].labels;
    const struct label *identity = identity_of(profile, labels);
    uint32_t *track = map_slot(tracks, (uintptr_t)identity);
    if (*track == NO_ID) {
        *track = (uint32_t)self->tracks.count;
        array_push(&self->tracks, (struct track){identity});
    }
    self->tracks.items[*track].labels = labels;
    struct strand strand = {*track, self->page->stacks.row_of_sample[sample]};
    uint32_t *id = map_slot(strands, map_pair(strand.track, strand.row));
    if (*id == NO_ID) {
        *id = (uint32_t)self->strands.count;
        array_push(&self->strands, strand);
    }
    return *id;
}

static void collect_events(struct event_packer *self)
{
    const struct profile *profile = self->page->slice.profile;
    struct timeline *timeline = &self->timeline;
    timeline->is_thinned = profile->timeline.is_thinned;
    array_resize(&timeline->events, profile->timeline.events.count);
    memcpy(timeline->events.items, profile->timeline.events.items,
           timeline->events.count * sizeof(struct event));
    timeline_sort(timeline);

    AUTO(map_deinit) struct map tracks = {0};
    AUTO(map_deinit) struct map strands = {0};
    AUTO_FREE uint32_t *strand_of_sample = ids_create(profile->samples.rows.count);
    array_each (event, &timeline->events) {
        if (strand_of_sample[event->row] == NO_ID)
            strand_of_sample[event->row] = add_strand(self, &tracks, &strands, event->row);
        event->row = strand_of_sample[event->row];
    }
    if (timeline->events.count > MAX_PAGE_EVENTS) {
        timeline_thin(timeline, MAX_PAGE_EVENTS);
        timeline_sort(timeline);
    }
}

static void pack_track(struct buffer *out, const struct event_packer *self, struct ids events)
{
    int64_t ticks = 0;
    struct event last = {0};
    for (size_t i = 0; i < events.count; i++) {
        const struct event *event = &self->timeline.events.items[events.items[i]];
        uint64_t row = (uint32_t)(self->strands.items[event->row].row + 1);
        bool is_new_kind = !i || event->metric != last.metric || event->lasts != last.lasts;
        bool is_new_weight = !i || event->weight != last.weight;
        int64_t now = MAX((int64_t)event->time, 0) / self->tick;
        put_varint(out, (uint64_t)(now - ticks));
        put_varint(out, row << FLAG_BITS | NEW_KIND * is_new_kind | NEW_WEIGHT * is_new_weight);
        if (is_new_kind)
            buffer_putc(out, (char)(event->metric << 1 | event->lasts));
        uint32_t bits;
        memcpy(&bits, &event->weight, sizeof bits);
        if (is_new_weight)
            buffer_binary(out, bits, sizeof bits, false);
        ticks = now;
        last = *event;
    }
}

static void write_label(struct buffer *out, const char *key, const struct label *label)
{
    AUTO(buffer_deinit) struct buffer text = {0};
    if (label)
        describe_label(&text, label, LONGEST_SHOWN_TEXT);
    json_key(out, key);
    page_text(out, buffer_string(&text));
}

static void write_tracks(struct buffer *out, const struct event_packer *self)
{
    const struct profile *profile = self->page->slice.profile;
    size_t count = self->timeline.events.count;
    AUTO_FREE uint32_t *track_of_event = ids_create(count);
    for (size_t i = 0; i < count; i++)
        track_of_event[i] = self->strands.items[self->timeline.events.items[i].row].track;
    AUTO(groups_deinit) struct groups events;
    groups_init(&events, self->tracks.count, track_of_event, sizeof *track_of_event, count);

    AUTO(buffer_deinit) struct buffer packed = {0};
    buffer_puts(out, ",\"tracks\":[");
    for (uint32_t id = 0; id < self->tracks.count; id++) {
        const struct track *track = &self->tracks.items[id];
        page_comma(out, id);
        buffer_printf(out, "\n{\"count\":%zu", groups_get(&events, id).count);
        write_label(out, "label", track->identity);
        write_label(out, "thread", profile_find_label(profile, track->labels, THREAD_LABEL));
        write_label(out, "process", profile_find_label(profile, track->labels, PROCESS_LABEL));
        buffer_putc(out, '}');
        pack_track(&packed, self, groups_get(&events, id));
    }
    buffer_puts(out, "],\n\"events\":\"");
    page_base64(out, buffer_bytes(&packed));
    buffer_putc(out, '"');
}

static void write_sources(struct buffer *out, const struct page *page)
{
    buffer_puts(out, ",\"sources\":[");
    for (uint32_t metric = 0; metric < page->metric_count; metric++) {
        uint64_t sources = profile_timed_sources(page->slice.profile, metric);
        page_comma(out, metric);
        buffer_putc(out, '[');
        for (size_t count = 0; sources; sources &= sources - 1) {
            page_comma(out, count++);
            buffer_u64(out, (uint64_t)__builtin_ctzll(sources), 0);
        }
        buffer_putc(out, ']');
    }
    buffer_putc(out, ']');
}

void write_page_timeline(struct buffer *out, const struct page *page)
{
    const struct profile *profile = page->slice.profile;
    const struct timeline *whole = &profile->timeline;
    if (!whole->events.count || page->sites.slice.samples != &profile->samples) {
        buffer_puts(out, ",\n\"timeline\":null");
        return;
    }
    /* Nobody selects less than a microsecond of a run that took over 10 ms. */
    struct event_packer self = {page, .tick = whole->end > 10000000 ? 1000 : 1};
    collect_events(&self);
    buffer_printf(out,
                  ",\n\"timeline\":{\"begin\":%" PRId64 ",\"end\":%" PRId64 ",\"tick\":%" PRId64,
                  whole->begin, whole->end, self.tick);
    json_flag(out, "thinned", self.timeline.is_thinned);
    write_sources(out, page);
    write_tracks(out, &self);
    buffer_putc(out, '}');
    free(self.timeline.events.items);
    free(self.strands.items);
    free(self.tracks.items);
}
