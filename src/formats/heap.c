#include "formats/heap.h"

#include <math.h>

void heap_begin(struct profile *profile, double period)
{
    profile->kind = PROFILE_HEAP;
    profile_add_metric(profile, "inuse_objects", UNIT_COUNT);
    profile->default_metric = profile_add_metric(profile, "inuse_space", UNIT_BYTES);
    profile_add_metric(profile, "alloc_objects", UNIT_COUNT);
    profile_add_metric(profile, "alloc_space", UNIT_BYTES);
    profile->period = period > 1 ? period : 0;
    profile->period_unit = UNIT_BYTES;
}

void heap_keep_only_inuse(struct profile *profile)
{
    static const uint32_t inuse[] = {INUSE_OBJECTS, INUSE_SPACE};
    profile_select_metrics(profile, (struct ids){inuse, COUNT_OF(inuse)});
}

bool heap_take_counts(struct text *text, double counts[HEAP_COLUMNS])
{
    static const char *const followers[HEAP_COLUMNS] = {":", "[", ":", "]"};
    for (size_t column = 0; column < HEAP_COLUMNS; column++) {
        int64_t number;
        if (!text_take_i64(text, &number) || !text_take(text, followers[column]))
            return false;
        counts[column] = (double)number;
    }
    return true;
}

static void unsample_pair(double *objects, double *bytes, enum heap_sampling sampling,
                          double period)
{
    if (*objects == 0 || *bytes / *objects <= 0)
        return;
    double mean_size = *bytes / *objects;
    double factor =
        sampling == SAMPLING_V1 ? MAX(period / mean_size, 1) : -1 / expm1(-mean_size / period);
    *objects *= factor;
    *bytes *= factor;
}

void heap_unsample(double counts[HEAP_COLUMNS], enum heap_sampling sampling, double period)
{
    if (sampling == SAMPLING_NONE || period <= 1)
        return;
    unsample_pair(&counts[INUSE_OBJECTS], &counts[INUSE_SPACE], sampling, period);
    unsample_pair(&counts[ALLOC_OBJECTS], &counts[ALLOC_SPACE], sampling, period);
}

bool heap_find_header(struct lines *lines)
{
    while (lines_next_content(lines))
        if (lines->line.data[0] != '%')
            return true;
    return false;
}

bool heap_read_map(const struct input *input, struct memory_map *map, struct lines *records)
{
    struct text before;
    struct lines map_lines;
    bool found = memory_map_split(input_text(input), &before, &map_lines);
    *records = lines_of(before);
    memory_map_read(map, &map_lines);
    if (map_lines.skipped_count && map_lines.first_skipped_number == map_lines.number &&
        !map_lines.terminated)
        input_warn_truncated(input,
                             error_at_line(&map_lines, "the file ends inside the memory map"));
    else
        lines_warn_skipped(&map_lines, input->name, input->warnings);
    return found;
}
