#include "formats/gperftools/heap.h"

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

void heap_add_bare_totals(struct profile *profile, double totals[HEAP_COLUMNS],
                          enum heap_sampling sampling, double period)
{
    if (profile->samples.rows.count || (totals[INUSE_SPACE] <= 0 && totals[ALLOC_SPACE] <= 0))
        return;
    heap_unsample(totals, sampling, period);
    profile_add_sample(profile, (struct ids){0}, NO_LABELS, totals);
}

uint32_t heap_size_label(struct profile *profile, const double counts[HEAP_COLUMNS])
{
    size_t objects = counts[INUSE_OBJECTS] != 0 ? INUSE_OBJECTS : ALLOC_OBJECTS;
    double size = counts[objects] != 0 ? counts[objects + 1] / counts[objects] : 0;
    if (size < 1 || size >= 0x1p63)
        return NO_LABELS;
    const char *bytes = profile_string(profile, "bytes");
    uint32_t label = profile_add_label(profile, (struct label){bytes, NULL, (int64_t)size, bytes});
    return profile_add_label_set(profile, &label, 1);
}
