#include "model/timeline.h"

#include "base/containers/map.h"

_Static_assert(sizeof(struct event) == 16, "docs/limits.md promises this");

/* Seven months either way, so that a time and a length added still fit an event's 56 bits. */
#define FARTHEST ((int64_t)1 << 53)

static int64_t since_origin(struct timeline *timeline, int64_t time)
{
    if (!timeline->has_origin)
        timeline->origin = time;
    timeline->has_origin = true;
    int64_t since;
    if (__builtin_sub_overflow(time, timeline->origin, &since))
        since = time;
    return MAX(MIN(since, FARTHEST), -FARTHEST);
}

void timeline_cover(struct timeline *timeline, int64_t time)
{
    int64_t since = since_origin(timeline, time);
    timeline->begin = MIN(timeline->begin, since);
    timeline->end = MAX(timeline->end, since);
}

/*
 * Joining two events moves the lighter one to the heavier. The harm is that weight times the
 * distance, as a rank of four to a doubling. A long wait or a lone burst thus stays where it was.
 */
enum { RANKS = 512 };

static size_t rank_of_joining(const struct event *earlier, const struct event *later)
{
    double gap = fabs((double)((int64_t)later->time - event_end(earlier)));
    double harm = gap * fminf(fabsf(earlier->weight), fabsf(later->weight));
    return (size_t)fmin(4 * log2(1 + harm), RANKS - 1);
}

static void join(struct event *earlier, const struct event *later)
{
    if (fabsf(later->weight) > fabsf(earlier->weight)) {
        int64_t length = event_end(earlier) - earlier->time;
        earlier->time =
            MAX(later->time - length, MIN((int64_t)earlier->time, (int64_t)later->time));
    }
    earlier->weight += later->weight;
}

static uint32_t *last_like(struct map *last, const struct event *event)
{
    uint32_t kind =
        (uint32_t)event->metric << 2 | (uint32_t)event->lasts << 1 | (event->weight < 0);
    return map_slot(last, map_pair(event->row, kind));
}

/* The rank up to which half of all neighbours lie. Joining those in pairs saves a quarter or more.
 */
static size_t highest_rank_joined(const struct timeline *timeline)
{
    const struct event *events = timeline->events.items;
    AUTO(map_deinit) struct map last = {0};
    size_t counts[RANKS] = {0};
    for (uint32_t id = 0; id < timeline->events.count; id++) {
        uint32_t *before = last_like(&last, &events[id]);
        if (*before != NO_ID)
            counts[rank_of_joining(&events[*before], &events[id])]++;
        *before = id;
    }
    size_t rank = 0;
    for (size_t sum = counts[0]; rank < RANKS - 1 && sum < timeline->events.count / 2;)
        sum += counts[++rank];
    return rank;
}

static void thin(struct timeline *timeline)
{
    size_t highest = highest_rank_joined(timeline);
    struct event *events = timeline->events.items;
    AUTO(map_deinit) struct map last = {0};
    uint32_t kept = 0;
    array_each (event, &timeline->events) {
        uint32_t *before = last_like(&last, event);
        if (*before != NO_ID && rank_of_joining(&events[*before], event) <= highest) {
            join(&events[*before], event);
            *before = NO_ID;
        } else {
            *before = kept;
            events[kept++] = *event;
        }
    }
    timeline->is_thinned |= kept < timeline->events.count;
    timeline->events.count = kept;
}

void timeline_thin(struct timeline *timeline, size_t limit)
{
    for (size_t before = SIZE_MAX; timeline->events.count > limit;) {
        if (timeline->events.count > before - before / 64)
            return;
        before = timeline->events.count;
        thin(timeline);
    }
}

void timeline_add(struct timeline *timeline, struct timed_cost cost)
{
    if (timeline->is_unwanted)
        return;
    if (timeline->events.count >= MAX_EVENTS &&
        timeline->events.count == timeline->events.capacity) {
        thin(timeline);
        /* With millions of distinct rows little can be joined, and trying again soon is no use. */
        array_reserve(&timeline->events, timeline->events.count / 8);
    }
    double heaviest = cost.lasts ? (double)FARTHEST : 0x1p100;
    struct event event = {.time = since_origin(timeline, cost.time),
                          .metric = cost.metric,
                          .lasts = cost.lasts,
                          .row = cost.row,
                          .weight = (float)fmax(fmin(cost.weight, heaviest), -heaviest)};
    timeline->begin = MIN(timeline->begin, (int64_t)event.time);
    timeline->end = MAX(timeline->end, event_end(&event));
    array_push(&timeline->events, event);
}

void timeline_settle(struct timeline *timeline)
{
    for (size_t i = 0; timeline->begin && i < timeline->events.count; i++)
        timeline->events.items[i].time -= timeline->begin;
    timeline->end -= timeline->begin;
    timeline->begin = 0;
}

void timeline_move_rows(struct timeline *timeline, const uint32_t *new_rows)
{
    size_t kept = 0;
    array_each (event, &timeline->events) {
        event->row = new_rows[event->row];
        if (event->row != NO_ID)
            timeline->events.items[kept++] = *event;
    }
    timeline->events.count = kept;
}

static int by_time(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    int order = COMPARE((int64_t)a->time, (int64_t)b->time);
    order = order ? order : COMPARE(a->row, b->row);
    order = order ? order : COMPARE((int)a->metric, (int)b->metric);
    order = order ? order : COMPARE((int)a->lasts, (int)b->lasts);
    return order ? order : COMPARE(a->weight, b->weight);
}

void timeline_sort(struct timeline *timeline)
{
    if (timeline->events.count)
        qsort(timeline->events.items, timeline->events.count, sizeof(struct event), by_time);
}
