#include "model/frame_spans.h"

/* Few locations have more frames. Writing this many each time saves a branch on the count. */
enum { USUAL_FRAMES = 4 };

struct frame_span *find_frame_spans(const struct profile *profile, bool with_inlined)
{
    struct frame_span *spans = allocate(profile->locations.count, sizeof *spans);
    for (size_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        uint32_t count = with_inlined ? location->frame_count : 1;
        spans[id] =
            (struct frame_span){location->first_frame + location->frame_count - count, count};
    }
    return spans;
}

/* Returns where they go. Counting them first also fetches all the spans at once. */
static inline uint32_t *make_room(const struct frame_span *spans, struct ids locations,
                                  id_array *frames)
{
    size_t count = 0;
    for (size_t i = 0; i < locations.count; i++)
        count += spans[locations.items[i]].count;
    array_reserve(frames, count + USUAL_FRAMES);
    frames->count += count;
    return frames->items + frames->count - count;
}

static inline uint32_t *put_frames(uint32_t *next, uint32_t first, uint32_t count, uint32_t step)
{
    for (uint32_t k = 0; k < USUAL_FRAMES; k++)
        next[k] = first + k * step;
    for (uint32_t k = USUAL_FRAMES; k < count; k++)
        next[k] = first + k * step;
    return next + count;
}

void add_frames_leaf_first(const struct frame_span *spans, struct ids locations, id_array *frames)
{
    uint32_t *next = make_room(spans, locations, frames);
    for (size_t i = 0; i < locations.count; i++) {
        struct frame_span span = spans[locations.items[i]];
        next = put_frames(next, span.first, span.count, 1);
    }
}

void add_frames_root_first(const struct frame_span *spans, struct ids locations, id_array *frames)
{
    uint32_t *next = make_room(spans, locations, frames);
    for (size_t i = locations.count; i--;) {
        struct frame_span span = spans[locations.items[i]];
        next = put_frames(next, span.first + span.count - 1, span.count, -1U);
    }
}
