#include "formats/proto/events.h"

struct error *proto_read_events(const struct proto_tables *tables, struct message in,
                                struct ids rows)
{
    struct profile *profile = tables->profile;
    struct field fields[TIMELINE_WEIGHTS + 1] = {0};
    struct message rest = in;
    for (struct field field; message_next(&rest, &field);)
        if (field.number < COUNT_OF(fields))
            fields[field.number] = field;
    timeline_cover(&profile->timeline, 0);
    timeline_cover(&profile->timeline, (int64_t)MIN(fields[TIMELINE_END].value, INT64_MAX));
    profile->timeline.is_thinned = fields[TIMELINE_THINNED].value;

    struct message *delays = &fields[TIMELINE_DELAYS].contents;
    struct message *samples = &fields[TIMELINE_SAMPLES].contents;
    struct message *kinds = &fields[TIMELINE_KINDS].contents;
    struct message *weights = &fields[TIMELINE_WEIGHTS].contents;
    for (uint64_t time = 0; message_left(delays) && !rest.failed;) {
        add_saturating(&time, message_varint(delays));
        uint64_t sample = message_varint(samples);
        uint64_t kind = message_varint(kinds);
        int64_t weight = (int64_t)message_varint(weights);
        if (delays->failed || samples->failed || kinds->failed || weights->failed ||
            time > INT64_MAX || sample >= rows.count || kind >> 1 >= profile->metrics.count)
            message_fail(&rest);
        else
            timeline_add(&profile->timeline,
                         (struct timed_cost){(int64_t)time, rows.items[sample],
                                             (uint32_t)(kind >> 1), (double)weight, kind & 1});
    }
    return rest.failed ? proto_error(tables, in, "the timeline", "is malformed") : NULL;
}
