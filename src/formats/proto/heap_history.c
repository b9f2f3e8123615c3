#include "formats/proto/heap_history.h"

struct error *proto_read_heap_history(const struct proto_tables *tables, struct message in)
{
    struct heap_history *history = &tables->profile->heap;
    struct scalars fields;
    TRY(proto_scalars(tables, in, "the heap's history", &fields));
    *history = (struct heap_history){.runs = scalar(&fields, HISTORY_RUNS),
                                     .peak_variance = scalar(&fields, HISTORY_VARIANCE),
                                     .peak_rss = scalar(&fields, HISTORY_RSS),
                                     .step = scalar(&fields, HISTORY_STEP),
                                     .peak_time = scalar(&fields, HISTORY_PEAK_TIME)};
    struct message rest = in;
    for (struct field field; message_next(&rest, &field);)
        if (field.number == HISTORY_LEVELS && !field_append_numbers(&field, &history->levels))
            message_fail(&rest);
    size_t count = history->levels.count;
    if (rest.failed || (count && (!history->step || history->step > INT64_MAX / count ||
                                  history->peak_time / history->step >= count)))
        return proto_error(tables, in, "the heap's history", "is malformed");
    return NULL;
}
