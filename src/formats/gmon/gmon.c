#include "formats/gmon/gmon.h"

#include "base/files.h"

void counted_profile_begin(struct profile *profile, struct encoding encoding)
{
    profile->evidence = EVIDENCE_COUNTED_ARCS;
    profile->kind = PROFILE_CPU;
    profile->encoding = encoding;
}

uint32_t gmon_begin(struct profile *profile, struct encoding encoding)
{
    counted_profile_begin(profile, encoding);
    return profile_add_module(profile, (struct module){.is_main = true});
}

uint32_t library_profile_begin(const struct input *input, struct profile *profile,
                               struct encoding encoding)
{
    const char *name = path_base(input->name);
    const char *suffix = strstr(name, ".profile");
    const char *extension = strstr(name, ".so");
    struct module module = {.is_main = true};
    if (suffix && extension && extension < suffix)
        module.path = profile_text(profile, text_between(name, suffix));
    counted_profile_begin(profile, encoding);
    return profile_add_module(profile, module);
}

void gmon_finish(const struct input *input, struct profile *profile)
{
    profile_add_metric(profile, "samples", UNIT_COUNT);
    array_each (histogram, &profile->histograms) {
        if (histogram->dimension[0] && !starts_with(histogram->dimension, "second")) {
            profile->metrics.items[0].count_unit = profile_string(profile, histogram->dimension);
            return;
        }
        if (!histogram->rate) {
            warnings_add(input->warnings, WARN_RATE_UNKNOWN,
                         "%s: the sampling rate is recorded as 0, so samples are shown instead of "
                         "time; shares are still right",
                         input->name);
            return;
        }
        profile->period = MAX(profile->period, 1e9 / histogram->rate);
    }
    profile->period_unit = UNIT_NANOSECONDS;
    profile->default_metric = profile_add_metric(profile, "cpu", UNIT_NANOSECONDS);
}

/* glibc rounds its buffer up to whole words and then bins through a truncated fixed-point scale. */
uint32_t glibc_scale(const struct histogram *histogram, size_t word_size)
{
    uint64_t range = histogram->high - histogram->low;
    uint64_t buffer_size = 2 * (uint64_t)histogram->bin_count;
    if (buffer_size >= range || buffer_size != (range / 2 + word_size - 1) / word_size * word_size)
        return 0;
    return (uint32_t)((float)buffer_size / (float)range * 65536);
}

struct histogram gmon_take_histogram_header(struct cursor *in)
{
    struct histogram histogram = {0};
    histogram.low = cursor_word(in);
    histogram.high = cursor_word(in);
    histogram.bin_count = cursor_u32(in);
    histogram.rate = cursor_u32(in);
    const uint8_t *dimension = cursor_take(in, GMON_DIMENSION_LENGTH + 1);
    if (dimension) {
        memcpy(histogram.dimension, dimension, GMON_DIMENSION_LENGTH);
        histogram.dimension_letter = (char)dimension[GMON_DIMENSION_LENGTH];
    }
    return histogram;
}

struct error *gmon_read_bins(struct cursor *in, struct histogram header, struct profile *profile)
{
    histogram_read_bins(&header, in);
    if (cursor_failed(in))
        return error_truncated(in, "the histogram");
    profile_add_histogram(profile, &header);
    free(header.bins.items);
    return NULL;
}
