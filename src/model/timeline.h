/*
 * When the costs of a profile arose: an optional list of events beside the summed samples. An event
 * names a row of the samples, whose labels say which thread it was (model/threads.h). A report that
 * asks for no time range never looks here, and its events are not even kept.
 *
 * A reader that knows the times calls timeline_add() for every value that it adds. Two kinds of
 * metric need no events, since they follow others: counts of samples, and `wall`.
 */
#pragma once

#include <math.h>

#include "base/containers/array.h"

/* On reaching this, events are thinned to no fewer than half. */
enum { MAX_EVENTS = 1 << 23 };

struct event {
    __extension__ int64_t time : 56; /* nanoseconds from the start of the run */
    __extension__ uint64_t metric : 7;
    __extension__ uint64_t lasts : 1; /* for `weight` nanoseconds; else it is of one moment */
    uint32_t row;
    float weight; /* in the metric's unit; negative in what was subtracted */
};

/* A zeroed one is empty. Events are in no particular order. */
struct timeline {
    ARRAY(struct event) events;
    int64_t begin, end; /* what it covers; `begin` is 0 unless it `is_cut` */
    bool is_cut;        /* to a range of the run (model/time_range.h) */
    bool is_thinned;    /* some events were joined to a neighbour of the same row */
    bool is_unwanted;   /* so timeline_add() does nothing */

    /* While it is filled: the reading of the reader's clock that times count from. */
    bool has_origin;
    int64_t origin;
};

/* `time` is in nanoseconds on any clock, the same for the whole profile. */
struct timed_cost {
    int64_t time;
    uint32_t row, metric;
    double weight;
    bool lasts;
};

void timeline_add(struct timeline *timeline, struct timed_cost cost);
/* Says that the run was going on at `time`. Without this it spans just its events. */
void timeline_cover(struct timeline *timeline, int64_t time);
/* Ends the filling, and makes times count from `begin`. format_read() does it for the readers. */
void timeline_settle(struct timeline *timeline);

/* Joins events of the same row, which are in order of time, until at most `limit` are left or no
 * more can be joined. No total changes. */
void timeline_thin(struct timeline *timeline, size_t limit);

/* Follows a rebuilding of the samples. The events of a row that became NO_ID are left out. */
void timeline_move_rows(struct timeline *timeline, const uint32_t *new_rows);
/* By time, and then by all else, so that the order depends only on what the events are. */
void timeline_sort(struct timeline *timeline);

static inline int64_t event_end(const struct event *event)
{
    return (int64_t)event->time + (event->lasts ? (int64_t)fabsf(event->weight) : 0);
}

/* The part of an event's weight that falls at or after `begin`, and before `end`. */
static inline double event_weight_within(const struct event *event, int64_t begin, int64_t end)
{
    int64_t first = event->time, last = event_end(event);
    if (first >= end || (first < begin && last <= begin))
        return 0;
    if (first >= begin && last <= end)
        return event->weight;
    return copysign((double)(MIN(last, end) - MAX(first, begin)), event->weight);
}
