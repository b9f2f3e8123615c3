#include "export/proto_time.h"

#include "export/protobuf.h"

/* Each part of the events is a list of its own, since like numbers compress well together. */
void write_proto_timeline(const struct profile *profile, struct buffer *out)
{
    const struct timeline *timeline = &profile->timeline;
    if (!timeline->events.count)
        return;
    AUTO(buffer_deinit) struct buffer message = {0};
    AUTO(buffer_deinit) struct buffer list = {0};
    put_number(&message, TIMELINE_END, (uint64_t)timeline->end);
    put_number(&message, TIMELINE_THINNED, timeline->is_thinned);
    int64_t previous = 0;
    array_each (event, &timeline->events) {
        put_varint(&list, (uint64_t)(event->time - previous));
        previous = event->time;
    }
    put_message(&message, TIMELINE_DELAYS, &list);
    array_each (event, &timeline->events)
        put_varint(&list, event->row);
    put_message(&message, TIMELINE_SAMPLES, &list);
    array_each (event, &timeline->events)
        put_varint(&list, (uint64_t)event->metric << 1 | event->lasts);
    put_message(&message, TIMELINE_KINDS, &list);
    array_each (event, &timeline->events)
        put_varint(&list, (uint64_t)llround(fmax(fmin(event->weight, 0x1p62), -0x1p62)));
    put_message(&message, TIMELINE_WEIGHTS, &list);
    put_message(out, PROTO_TIMELINE, &message);
}

void write_proto_heap_history(const struct heap_history *history, struct buffer *out)
{
    if (!history->runs)
        return;
    AUTO(buffer_deinit) struct buffer message = {0};
    AUTO(buffer_deinit) struct buffer levels = {0};
    put_number(&message, HISTORY_RUNS, history->runs);
    put_number(&message, HISTORY_VARIANCE, history->peak_variance);
    put_number(&message, HISTORY_RSS, history->peak_rss);
    put_number(&message, HISTORY_STEP, history->step);
    put_number(&message, HISTORY_PEAK_TIME, history->peak_time);
    array_each (level, &history->levels)
        put_varint(&levels, *level);
    if (levels.size)
        put_message(&message, HISTORY_LEVELS, &levels);
    put_message(out, PROTO_HEAP_HISTORY, &message);
}
