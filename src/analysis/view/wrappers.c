#include "analysis/view/wrappers.h"

#include "model/user_code.h"

enum { MOST_INNER_FRAMES = 5 };

static size_t count_wrappers(const bool *is_wrapper, const id_array *frames)
{
    size_t count = 0;
    while (count < frames->count && is_wrapper[frames->items[count]])
        count++;
    return count < frames->count ? count : 0;
}

void drop_wrappers(const bool *is_wrapper, id_array *frames)
{
    size_t count = count_wrappers(is_wrapper, frames);
    frames->count -= count;
    if (count)
        memmove(frames->items, frames->items + count, frames->count * sizeof *frames->items);
}

static bool changes_stack(const struct profile *profile, const bool *is_wrapper, struct ids stack)
{
    for (size_t i = 0; i < stack.count; i++) {
        const struct location *location = &profile->locations.items[stack.items[i]];
        for (uint32_t k = 0; k < location->frame_count; k++)
            if (!is_wrapper[location->first_frame + k])
                return i + k > 0;
    }
    return false;
}

/* An allocator's few inner functions, such as those that get it a new arena, go with it. */
static void mark_inner_frames(const struct profile *profile, const bool *is_allocator,
                              struct ids stack, bool *is_wrapper)
{
    uint32_t inner[MOST_INNER_FRAMES];
    size_t count = 0;
    for (size_t i = 0; i < stack.count; i++) {
        const struct location *location = &profile->locations.items[stack.items[i]];
        for (uint32_t k = 0; k < location->frame_count; k++) {
            uint32_t frame = location->first_frame + k;
            while (count && is_allocator[frame])
                is_wrapper[inner[--count]] = true;
            if (count == MOST_INNER_FRAMES)
                return;
            if (count || !is_wrapper[frame])
                inner[count++] = frame;
        }
    }
}

bool *find_wrappers(const struct profile *profile, const uint8_t *wanted)
{
    AUTO_FREE uint32_t *of_function = ids_create(profile->functions.count);
    bool *is_wrapper = allocate(profile->frames.count, sizeof *is_wrapper);
    AUTO_FREE bool *is_allocator = allocate(profile->frames.count, sizeof *is_allocator);
    bool has_allocator = false;
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        uint32_t *kind = &of_function[profile->frames.items[id].function];
        if (*kind == NO_ID)
            *kind = wrapper_kind_of(profile, id);
        is_wrapper[id] = *kind != NO_WRAPPER;
        has_allocator |= is_allocator[id] = *kind == LIBRARY_MALLOC;
    }
    const struct sequences *stacks = &profile->samples.stacks;
    for (uint32_t id = 0; has_allocator && id < sequences_count(stacks); id++)
        mark_inner_frames(profile, is_allocator, sequences_get(stacks, id), is_wrapper);
    for (uint32_t id = 0; wanted && id < profile->frames.count; id++)
        is_wrapper[id] &= !wanted[id];
    for (uint32_t id = 0; id < sequences_count(stacks); id++)
        if (changes_stack(profile, is_wrapper, sequences_get(stacks, id)))
            return is_wrapper;
    free(is_wrapper);
    return NULL;
}
