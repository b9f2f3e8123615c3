#include "load/expansion.h"

enum {
    SPARE_TEXT = 512 << 20,
    TEXT_PER_ROW = 2 << 10,
    SPARE_FRAMES = 16000000,
    FRAMES_PER_ADDRESS = 32,
};

static size_t length_of(const char *string)
{
    return string ? strlen(string) : 0;
}

static size_t function_length(const struct function *function)
{
    return length_of(function->name) + length_of(function->file) + length_of(function->module);
}

static bool has_long_string(const struct profile *profile)
{
    enum { MOST_STRINGS_PER_ROW = 4 };
    array_each (string, &profile->strings.strings)
        if (string->length > TEXT_PER_ROW / MOST_STRINGS_PER_ROW)
            return true;
    return false;
}

/* Each sum stops at the limit, because measuring is itself the work that must be bounded. */
static bool text_fits(const struct profile *profile)
{
    const id_array *labels = &profile->label_sets.items;
    uint64_t rows = profile->functions.count + profile->frames.count + labels->count;
    uint64_t limit = SPARE_TEXT + rows * TEXT_PER_ROW;
    uint64_t size = 0;
    for (size_t id = 0; id < profile->functions.count && size <= limit; id++)
        size += function_length(&profile->functions.items[id]);
    for (size_t id = 0; id < profile->frames.count && size <= limit; id++) {
        const struct frame *frame = &profile->frames.items[id];
        size += function_length(&profile->functions.items[frame->function]);
        size += length_of(frame->file);
    }
    for (size_t i = 0; i < labels->count && size <= limit; i++) {
        const struct label *label = &profile->labels.items[labels->items[i]];
        size += length_of(label->key) + length_of(label->text) + length_of(label->unit);
    }
    return size <= limit;
}

static bool has_deep_inlining(const struct profile *profile)
{
    array_each (location, &profile->locations)
        if (location->frame_count > FRAMES_PER_ADDRESS)
            return true;
    return false;
}

static bool frames_fit(const struct profile *profile)
{
    const id_array *addresses = &profile->samples.stacks.items;
    uint64_t frames = 0;
    array_each (location, addresses)
        frames += profile->locations.items[*location].frame_count;
    return frames <= SPARE_FRAMES + (uint64_t)addresses->count * FRAMES_PER_ADDRESS;
}

struct error *check_expansion(const struct profile *profile)
{
    if (has_long_string(profile) && !text_fits(profile))
        return error_create("its names, written out wherever they are used, pass the limit of "
                            "%d KiB a use plus %d MiB",
                            TEXT_PER_ROW >> 10, SPARE_TEXT >> 20);
    if (has_deep_inlining(profile) && !frames_fit(profile))
        return error_create("its stacks, with their inlined calls, pass the limit of %d frames an "
                            "address plus %d million",
                            FRAMES_PER_ADDRESS, SPARE_FRAMES / 1000000);
    return NULL;
}
