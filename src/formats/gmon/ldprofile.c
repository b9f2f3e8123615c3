/*
 * The file that glibc's loader keeps for LD_PROFILE: one histogram, then a table of call arcs that
 * is mostly empty. Files from 1998 differ only in the size of that table.
 */
#include <inttypes.h>

#include "formats/gmon/gmon.h"

enum { VERSION = 0x1ffff, HISTOGRAM_OFFSET = 20, BIN_WIDTH = 4 };

static bool has_version(const struct input *input, bool big_endian)
{
    struct cursor in = cursor_of(input->bytes, (struct encoding){4, big_endian});
    cursor_seek(&in, 4);
    return cursor_u32(&in) == VERSION;
}

static bool recognize_ldprofile(const struct input *input)
{
    return text_starts_with(input_text(input), "gmon") &&
           (has_version(input, false) || has_version(input, true));
}

static struct error *read_header(struct cursor *in, struct histogram *histogram)
{
    cursor_seek(in, HISTOGRAM_OFFSET);
    uint32_t tag = cursor_u32(in);
    *histogram = gmon_take_histogram_header(in);
    if (cursor_failed(in))
        return error_truncated(in, "the LD_PROFILE header");
    if (tag != GMON_TAG_HISTOGRAM)
        return error_at_byte(HISTOGRAM_OFFSET, "expected a histogram, found tag %" PRIu32, tag);
    if (histogram->high <= histogram->low ||
        histogram->high - histogram->low != (uint64_t)histogram->bin_count * BIN_WIDTH)
        return error_at_byte(HISTOGRAM_OFFSET + 4,
                             "the histogram's address range does not fit its number of bins");
    return NULL;
}

/* The bins agree with the range in only one word size. */
static struct encoding choose_encoding(const struct input *input)
{
    struct encoding narrow = {4, has_version(input, true)};
    struct cursor in = cursor_of(input->bytes, narrow);
    struct histogram header = {0};
    struct error *error = read_header(&in, &header);
    uint8_t word_size = error ? 8 : 4;
    error_destroy(error);
    return (struct encoding){word_size, narrow.big_endian};
}

/* How many arcs today's loader keeps for this much code. */
static uint64_t arc_limit(const struct histogram *histogram)
{
    enum { PER_100_BYTES = 3, FEWEST = 50, MOST = 1 << 20 };
    uint64_t limit = (histogram->high - histogram->low) * PER_100_BYTES / 100;
    return MIN(MAX(limit, FEWEST), MOST);
}

/* Returns the number of slots up to the last one in use. */
static uint64_t read_slots(struct cursor *in, uint64_t count, const struct histogram *histogram,
                           struct profile *profile)
{
    /* Nearly every arc has a call site of its own. */
    index_reserve(&profile->location_index, count);
    array_reserve(&profile->locations, 2 * count);
    array_reserve(&profile->arcs, count);
    uint64_t used = 0;
    for (uint64_t slot = 0; slot < count; slot++) {
        uint64_t from = cursor_word(in);
        uint64_t to = cursor_word(in);
        struct arc arc = {.from = NO_ID, .calls = cursor_u32(in)};
        if (!from && !to && !arc.calls)
            continue;
        used = slot + 1;
        if (from)
            arc.from =
                gmon_location(profile, histogram->module, histogram->low + from, ROLE_RETURN);
        arc.to = gmon_location(profile, histogram->module, histogram->low + to, ROLE_CALLEE);
        profile_add_arc(profile, arc, NULL);
    }
    return used;
}

static struct error *read_arcs(const struct input *input, struct cursor *in,
                               const struct histogram *histogram, struct profile *profile)
{
    uint32_t tag = cursor_u32(in);
    uint64_t wanted = cursor_u32(in);
    if (cursor_failed(in)) {
        input_warn_truncated(input, error_truncated(in, "the arc table's header"));
        return NULL;
    }
    if (tag != GMON_TAG_ARC)
        return error_at_byte(in->offset - 8, "expected the arc table, found tag %" PRIu32, tag);

    /* The loader makes the table longer than it can fill, by a factor of two words' bytes. */
    size_t pair_size = 2 * (size_t)in->encoding.word_size;
    size_t slot_size = pair_size + 4;
    uint64_t room = cursor_left(in) / slot_size;
    bool is_todays = cursor_left(in) == arc_limit(histogram) * pair_size * slot_size;
    uint64_t readable = MIN(wanted, is_todays ? arc_limit(histogram) : room);
    uint64_t used = read_slots(in, readable, histogram, profile);
    uint64_t kept = is_todays ? readable : used;
    if (wanted > kept && kept == room)
        input_warn_truncated(input, error_truncated(in, "the arc table"));
    else if (wanted > kept)
        warnings_add(input->warnings, WARN_SATURATED,
                     "%s: the arc table filled up at %" PRIu64 " entries and at least %" PRIu64
                     " calls were not counted; every run adds to the table, so delete the file "
                     "and record one run",
                     input->name, kept, wanted - kept);
    return NULL;
}

static struct error *read_ldprofile(const struct input *input, struct profile *profile)
{
    if (!recognize_ldprofile(input))
        return error_at_byte(0, "not an LD_PROFILE file of glibc");
    struct cursor in = cursor_of(input->bytes, choose_encoding(input));
    struct histogram histogram = {0};
    TRY(read_header(&in, &histogram));
    histogram.module = library_profile_begin(input, profile, in.encoding);
    TRY(gmon_read_bins(&in, histogram, profile));
    TRY(read_arcs(input, &in, &histogram, profile));
    gmon_finish(input, profile);
    return NULL;
}

const struct format ldprofile_format = {"ldprofile", "glibc LD_PROFILE file", recognize_ldprofile,
                                        read_ldprofile, TRAIT_COUNTED_BY_LOADER};
