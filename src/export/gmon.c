#include "export/gmon.h"

#include <inttypes.h>

#include "export/writer.h"

#define MAX_GMON_BYTES ((double)((uint64_t)4 << 30))

/* A count beyond 32 bits takes more records, which could make a small file into a huge one. */
enum { MAX_EXTRA_RECORDS = 1000000 };

struct gmon_output {
    const struct profile *profile;
    struct buffer *out;
    ARRAY(struct arc) arcs; /* each pair of locations once */
};

static void put(const struct gmon_output *writer, uint64_t value, size_t size)
{
    buffer_binary(writer->out, value, size, writer->profile->encoding.big_endian);
}

static void put_word(const struct gmon_output *writer, uint64_t value)
{
    put(writer, value, writer->profile->encoding.word_size);
}

static void put_address(const struct gmon_output *writer, uint32_t location)
{
    const struct location *locations = writer->profile->locations.items;
    put_word(writer, location == NO_ID ? 0 : locations[location].address.offset);
}

/* How many records of at most `limit` a count needs. */
static uint64_t records_for(uint64_t count, uint64_t limit)
{
    return count ? (count - 1) / limit + 1 : 1;
}

/* The part of a count that goes into the record with this position. */
static uint64_t part_of(uint64_t count, uint64_t limit, uint64_t record)
{
    return record > count / limit ? 0 : MIN(count - record * limit, limit);
}

static uint64_t fullest_bin(const struct histogram *histogram)
{
    uint64_t ticks = 0;
    array_each (bin, &histogram->bins)
        ticks = MAX(ticks, bin->ticks);
    return ticks;
}

static void put_bins(const struct gmon_output *writer, const struct histogram *histogram,
                     uint64_t record)
{
    uint32_t next = 0;
    array_each (bin, &histogram->bins) {
        buffer_repeat(writer->out, 0, 2 * (ptrdiff_t)(bin->index - next));
        put(writer, part_of(bin->ticks, UINT16_MAX, record), 2);
        next = bin->index + 1;
    }
    buffer_repeat(writer->out, 0, 2 * (ptrdiff_t)(histogram->bin_count - next));
}

/* Even a word-sized count is kept to 32 bits, since Windows programs' files are read that way. */
static void put_arcs(const struct gmon_output *writer, bool tagged)
{
    array_each (arc, &writer->arcs) {
        for (uint64_t record = 0; record < records_for(arc->calls, UINT32_MAX); record++) {
            if (tagged)
                buffer_putc(writer->out, GMON_TAG_ARC);
            put_address(writer, arc->from);
            put_address(writer, arc->to);
            put(writer, part_of(arc->calls, UINT32_MAX, record),
                tagged ? 4 : writer->profile->encoding.word_size);
        }
    }
}

static void put_tagged_histogram(const struct gmon_output *writer,
                                 const struct histogram *histogram)
{
    bool has_unit = histogram->dimension[0];
    uint64_t records = records_for(fullest_bin(histogram), UINT16_MAX);
    for (uint64_t record = 0; record < records; record++) {
        buffer_putc(writer->out, GMON_TAG_HISTOGRAM);
        put_word(writer, histogram->low);
        put_word(writer, histogram->high);
        put(writer, histogram->bin_count, 4);
        put(writer, histogram->rate, 4);
        const char *unit = has_unit ? histogram->dimension : "seconds";
        buffer_puts(writer->out, unit);
        buffer_repeat(writer->out, 0, GMON_DIMENSION_LENGTH - (ptrdiff_t)strlen(unit));
        put(writer, has_unit ? (uint8_t)histogram->dimension_letter : 's', 1);
        put_bins(writer, histogram, record);
    }
}

static uint64_t largest_word(const struct gmon_output *writer)
{
    return writer->profile->encoding.word_size == 4 ? UINT32_MAX : UINT64_MAX;
}

static void put_blocks(const struct gmon_output *writer)
{
    uint64_t limit = largest_word(writer);
    uint64_t entries = 0;
    array_each (block, &writer->profile->blocks)
        entries += records_for(block->count, limit);
    buffer_putc(writer->out, GMON_TAG_BLOCKS);
    put(writer, entries, 4);
    array_each (block, &writer->profile->blocks) {
        for (uint64_t record = 0; record < records_for(block->count, limit); record++) {
            put_address(writer, block->location);
            put_word(writer, part_of(block->count, limit, record));
        }
    }
}

static void put_tagged(const struct gmon_output *writer)
{
    const struct profile *profile = writer->profile;
    buffer_puts(writer->out, "gmon");
    put(writer, 1, 4);
    buffer_repeat(writer->out, 0, 12);
    array_each (histogram, &profile->histograms)
        put_tagged_histogram(writer, histogram);
    put_arcs(writer, true);
    if (profile->blocks.count)
        put_blocks(writer);
}

static struct error *put_bsd(const struct gmon_output *writer, enum gmon_layout layout)
{
    const struct profile *profile = writer->profile;
    const struct histogram *histogram = profile->histograms.items;
    if (profile->histograms.count != 1 || profile->blocks.count)
        return error_create("this layout holds one histogram and no basic blocks, but there are "
                            "%zu and %zu; GNU's tagged gmon.out can hold them",
                            profile->histograms.count, profile->blocks.count);
    if (fullest_bin(histogram) > UINT16_MAX)
        return error_create("a bin adds up to %" PRIu64 " samples, but this layout holds at most "
                            "65535; GNU's tagged gmon.out can hold them",
                            fullest_bin(histogram));
    if (layout == GMON_OLD_BSD && histogram->rate != BSD_IMPLIED_RATE)
        layout = GMON_BSD44;

    size_t word_size = profile->encoding.word_size;
    uint64_t size = bsd_header_size(layout, word_size) + 2 * (uint64_t)histogram->bin_count;
    put_word(writer, histogram->low);
    put_word(writer, histogram->high);
    put(writer, size, layout == GMON_OLD_SOLARIS ? word_size : 4);
    if (layout == GMON_BSD44) {
        put(writer, BSD44_VERSION, 4);
        put(writer, histogram->rate, 4);
        buffer_repeat(writer->out, 0, 12);
    }
    put_bins(writer, histogram, 0);
    put_arcs(writer, false);
    return NULL;
}

static struct error *join_arcs(struct gmon_output *writer)
{
    AUTO(map_deinit) struct map positions = {0};
    array_reserve(&writer->arcs, writer->profile->arcs.count);
    array_each (arc, &writer->profile->arcs) {
        uint32_t *position = map_slot(&positions, map_pair(arc->from, arc->to));
        if (*position == NO_ID) {
            *position = (uint32_t)writer->arcs.count;
            array_push(&writer->arcs, (struct arc){arc->from, arc->to});
        }
        uint64_t *calls = &writer->arcs.items[*position].calls;
        if (__builtin_add_overflow(*calls, arc->calls, calls))
            return error_create("a call count overflows 64 bits when added");
    }
    return NULL;
}

static struct error *check_size(const struct gmon_output *writer)
{
    enum { RECORD_SIZE = 64 };
    uint64_t extra = 0;
    array_each (arc, &writer->arcs)
        add_saturating(&extra, records_for(arc->calls, UINT32_MAX) - 1);
    array_each (block, &writer->profile->blocks)
        add_saturating(&extra, records_for(block->count, largest_word(writer)) - 1);
    if (extra > MAX_EXTRA_RECORDS)
        return error_create("a gmon.out holds 32-bit counts, and these would take more than the "
                            "limit of %d extra records",
                            MAX_EXTRA_RECORDS);

    double size =
        RECORD_SIZE * (double)(writer->arcs.count + writer->profile->blocks.count + extra);
    array_each (histogram, &writer->profile->histograms)
        size += (RECORD_SIZE + 2.0 * histogram->bin_count) *
                (double)records_for(fullest_bin(histogram), UINT16_MAX);
    if (size > MAX_GMON_BYTES)
        return error_create("the counts need a gmon.out beyond the limit of 4 GiB");
    return NULL;
}

static struct error *check_contents(const struct profile *profile)
{
    if (profile->evidence != EVIDENCE_COUNTED_ARCS || !profile->encoding.word_size)
        return error_create("a gmon.out holds a histogram and call counts, which this profile "
                            "does not have");
    if (profile->modules.count > 1)
        return error_create("a gmon.out describes one program, but this profile has %zu modules",
                            profile->modules.count);
    if (!profile->histograms.count && profile->samples.rows.count)
        return error_create("this profile's samples are not in a histogram, as a gmon.out needs");
    return NULL;
}

struct error *write_gmon(const struct profile *profile, enum gmon_layout layout, struct buffer *out)
{
    TRY(check_contents(profile));
    struct gmon_output writer = {profile, out};
    struct error *error = join_arcs(&writer);
    if (!error)
        error = check_size(&writer);
    if (!error && layout == GMON_TAGGED)
        put_tagged(&writer);
    else if (!error)
        error = put_bsd(&writer, layout);
    free(writer.arcs.items);
    return error;
}

static struct error *export_gmon(const struct export_job *job, struct buffer *out)
{
    return write_gmon(job->profile, GMON_TAGGED, out);
}

const struct writer gmon_writer = {"gmon",
                                   export_gmon,
                                   {"*.gmon", "gmon.sum", "gmon.out"},
                                   .is_binary = true,
                                   .takes_counters = true};
