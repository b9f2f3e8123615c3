/* The tagged gmon.out that glibc writes: histograms, call arcs and basic-block counts. */
#include "formats/gmon/gmon.h"

enum { HEADER_SIZE = 20 };

/* The record readers only check the syntax when `profile` is NULL. */
static struct error *read_histogram(struct cursor *in, struct profile *profile)
{
    size_t start = in->offset;
    struct histogram histogram = gmon_take_histogram_header(in);
    if (cursor_failed(in))
        return error_truncated(in, "a histogram's header");
    if (histogram.high < histogram.low || (histogram.high == histogram.low && histogram.bin_count))
        return error_at_byte(start, "the histogram's address range is empty or reversed");
    histogram.scale = glibc_scale(&histogram, in->encoding.word_size);
    if (profile)
        return gmon_read_bins(in, histogram, profile);
    return cursor_take(in, 2 * (uint64_t)histogram.bin_count)
               ? NULL
               : error_truncated(in, "the histogram");
}

/*
 * Reads a run of arcs, whose addresses are interned together for speed. Repeated pairs add up:
 * glibc writes one per call site. An arc that is cut is always the first of its run.
 */
static struct error *read_arcs(struct cursor *in, struct profile *profile)
{
    enum { RUN = 512 };
    struct address callees[RUN];
    uint64_t callers[RUN];
    uint32_t calls[RUN];
    size_t record_size = 1 + 2 * (size_t)in->encoding.word_size + 4;
    size_t count = 0;
    do {
        callers[count] = cursor_word(in);
        callees[count] = (struct address){cursor_word(in), 0, ADDRESS_LINK_TIME, ROLE_CALLEE};
        calls[count++] = cursor_u32(in);
    } while (profile && count < RUN && cursor_left(in) >= record_size &&
             in->bytes.data[in->offset] == GMON_TAG_ARC && cursor_take(in, 1));
    if (cursor_failed(in))
        return error_truncated(in, "a call arc");
    if (!profile)
        return NULL;
    uint32_t entries[RUN];
    profile_add_locations(profile, callees, count, entries);
    for (size_t i = 0; i < count; i++) {
        /* Call sites hardly ever repeat, so looking each one up would only cost time. */
        struct address site = {callers[i], 0, ADDRESS_LINK_TIME, ROLE_ROUNDED_RETURN};
        profile_add_arc(
            profile,
            (struct arc){(uint32_t)profile->locations.count, entries[i], .calls = calls[i]}, NULL);
        array_push(&profile->locations, (struct location){.address = site});
    }
    return NULL;
}

static struct error *read_blocks(struct cursor *in, struct profile *profile)
{
    uint32_t count = cursor_u32(in);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t address = cursor_word(in);
        struct block block = {.count = cursor_word(in)};
        if (cursor_failed(in))
            break;
        if (profile) {
            block.location = gmon_location(profile, 0, address, ROLE_INSTRUCTION);
            array_push(&profile->blocks, block);
        }
    }
    return cursor_failed(in) ? error_truncated(in, "the basic-block counts") : NULL;
}

static struct error *read_record(struct cursor *in, struct profile *profile)
{
    uint8_t tag = cursor_u8(in);
    if (tag == GMON_TAG_HISTOGRAM)
        return read_histogram(in, profile);
    if (tag == GMON_TAG_ARC)
        return read_arcs(in, profile);
    if (tag == GMON_TAG_BLOCKS)
        return read_blocks(in, profile);
    return error_at_byte(in->offset - 1, "unknown record tag %u", tag);
}

/* Leaves in `whole_end` the offset after the last whole record. */
static struct error *read_records(struct cursor *in, struct profile *profile, size_t *whole_end)
{
    cursor_seek(in, HEADER_SIZE);
    for (*whole_end = in->offset; cursor_left(in); *whole_end = in->offset)
        TRY(read_record(in, profile));
    return NULL;
}

/* How well the file reads in an encoding: whole, then merely cut, each by how far it gets. */
static uint64_t fit(const struct input *input, struct encoding encoding)
{
    struct cursor in = cursor_of(input->bytes, encoding);
    size_t whole_end;
    struct error *error = read_records(&in, NULL, &whole_end);
    uint64_t rank = !error ? 2 : cursor_failed(&in);
    error_destroy(error);
    return rank << 62 | whole_end;
}

/* A histogram's unit name is plain text, which tells the word size even if the bins are cut. */
static bool names_seconds(const struct input *input, size_t word_size)
{
    struct text text = input_text(input);
    size_t offset = HEADER_SIZE + 1 + 2 * word_size + 8;
    return offset < text.length && text_starts_with(text_after(text, offset), "seconds");
}

/* The file states neither its word size nor, in version 0, its byte order. */
static struct error *choose_encoding(const struct input *input, struct encoding *chosen)
{
    struct encoding given = input->options.encoding;
    size_t word_size = names_seconds(input, 4) ? 4 : names_seconds(input, 8) ? 8 : 0;
    uint64_t best_fit = 0;
    size_t best_count = 0;
    for (size_t i = 0; i < COUNT_OF(all_encodings); i++) {
        struct encoding encoding = all_encodings[i];
        struct cursor in = cursor_of(input->bytes, encoding);
        cursor_seek(&in, 4);
        if (cursor_u32(&in) > 1 || (word_size && word_size != encoding.word_size))
            continue;
        bool is_given =
            encoding.word_size == given.word_size && encoding.big_endian == given.big_endian;
        uint64_t score = fit(input, encoding);
        if (score > best_fit || (score == best_fit && is_given))
            *chosen = encoding;
        if (score > best_fit)
            best_count = 0;
        best_count += score >= best_fit;
        best_fit = MAX(best_fit, score);
    }
    if (!best_count)
        return error_at_byte(4, "unknown gmon.out version");
    bool has_records = (best_fit & (UINT64_MAX >> 2)) > HEADER_SIZE;
    if (best_count > 1 && has_records && !given.word_size)
        return error_create(
            "the file does not show its word size and byte order; give the program too");
    return NULL;
}

static bool recognize_gmon(const struct input *input)
{
    struct text text = input_text(input);
    return text_starts_with(text, "gmon") && (text.length < 8 || memchr(text.data + 4, 0, 4));
}

static struct error *read_gmon(const struct input *input, struct profile *profile)
{
    if (input->bytes.size < HEADER_SIZE)
        return error_at_byte(input->bytes.size, "the file ends inside the gmon.out header");
    struct encoding encoding = {0};
    TRY(choose_encoding(input, &encoding));
    gmon_begin(profile, encoding);
    /* A large file is nearly all arcs, and most arcs bring one new address. */
    index_reserve(&profile->location_index, input->bytes.size / (4 * (size_t)encoding.word_size));

    struct cursor in = cursor_of(input->bytes, encoding);
    size_t whole_end;
    struct error *error = read_records(&in, profile, &whole_end);
    if (error && (!cursor_failed(&in) || whole_end == HEADER_SIZE))
        return error;
    if (error)
        input_warn_truncated(input, error);
    gmon_finish(input, profile);
    return NULL;
}

const struct format gmon_format = {"gmon", "GNU gmon.out", recognize_gmon, read_gmon,
                                   TRAIT_COUNTED_BY_MCOUNT | TRAIT_NO_FILE_ON_OVERFLOW};

struct gmon_census gmon_count_records(const struct input *input, const struct profile *profile)
{
    if (strcmp(profile->origins.items[0].format, gmon_format.name) != 0)
        return (struct gmon_census){.records = {profile->histograms.count, profile->arcs.count}};
    struct cursor in = cursor_of(input->bytes, profile->encoding);
    cursor_seek(&in, 4);
    struct gmon_census census = {.version = cursor_u32(&in)};
    for (cursor_seek(&in, HEADER_SIZE); cursor_left(&in);) {
        uint8_t tag = in.bytes.data[in.offset];
        error_destroy(read_record(&in, NULL));
        census.records[tag] += !cursor_failed(&in);
    }
    return census;
}
