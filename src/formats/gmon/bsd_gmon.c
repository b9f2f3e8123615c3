/*
 * The gmon.out files without tags: old BSD, 4.4BSD (which MinGW and Cygwin write too) and old
 * Solaris. A header and one histogram are followed by arcs. Only 4.4BSD has a magic number, and
 * none states its word size or byte order, so every reading is tried and the most plausible one is
 * taken.
 */
#include "formats/gmon/gmon.h"

struct header {
    enum gmon_layout layout;
    struct encoding encoding;
    struct histogram histogram; /* without its bins */
    size_t size;
    uint64_t arcs_start;
};

static bool parse_header(struct bytes bytes, struct header *header)
{
    struct cursor in = cursor_of(bytes, header->encoding);
    struct histogram *histogram = &header->histogram;
    *histogram = (struct histogram){
        .rate = BSD_IMPLIED_RATE, .dimension = "seconds", .dimension_letter = 's'};
    histogram->low = cursor_word(&in);
    histogram->high = cursor_word(&in);
    header->arcs_start = header->layout == GMON_OLD_SOLARIS ? cursor_word(&in) : cursor_u32(&in);
    if (header->layout == GMON_BSD44) {
        if (cursor_u32(&in) != BSD44_VERSION)
            return false;
        histogram->rate = cursor_u32(&in);
    }
    header->size = bsd_header_size(header->layout, header->encoding.word_size);
    if (cursor_failed(&in) || header->arcs_start < header->size || header->arcs_start > UINT32_MAX)
        return false;
    histogram->bin_count = (uint32_t)(header->arcs_start - header->size) / 2;
    return histogram->low < histogram->high ||
           (histogram->low == histogram->high && !histogram->bin_count);
}

/* Whether a bin is a power of two bytes wide, give or take `slack` bins over the whole range. */
static bool has_round_bins(const struct histogram *histogram, uint64_t slack)
{
    enum { WIDEST_BIN = 64 };
    for (uint64_t width = 2; width <= WIDEST_BIN; width *= 2) {
        uint64_t needed = (histogram->high - histogram->low) / width;
        if (MAX(needed, histogram->bin_count) - MIN(needed, histogram->bin_count) <= slack &&
            histogram->bin_count > 4 * slack)
            return true;
    }
    return false;
}

/* Most of any large program is never sampled. */
static bool is_sparse(struct bytes head)
{
    size_t zeros = 0;
    for (size_t i = 0; i < head.size; i++)
        zeros += !head.data[i];
    return zeros > head.size / 4;
}

/* 0 if the file cannot be meant this way. */
static unsigned plausibility(const struct input *input, const struct header *header)
{
    enum { MAGIC = 64, COMPLETE = 32, AS_GIVEN = 16, WHOLE_ARCS = 8, HINTED = 4, GLIBC_BINS = 2 };
    enum { ROUNDING_SLACK = 8, WIDEST_BIN = 4096 };
    const struct histogram *histogram = &header->histogram;
    size_t word_size = header->encoding.word_size;
    struct cursor in = cursor_of(input->bytes, header->encoding);
    cursor_seek(&in, header->arcs_start);
    bool complete = !cursor_failed(&in);
    bool whole_arcs = complete && cursor_left(&in) % (3 * word_size) == 0;
    cursor_take(&in, word_size);
    uint64_t first_callee = cursor_word(&in);

    uint64_t range = histogram->high - histogram->low;
    bool fits = histogram->bin_count <= range && range / WIDEST_BIN < histogram->bin_count &&
                (cursor_failed(&in) || first_callee - histogram->low < range) &&
                (input->stream ? is_sparse(input->bytes) : whole_arcs);
    if (header->layout != GMON_BSD44 &&
        (header->arcs_start % 2 || !(fits || has_round_bins(histogram, ROUNDING_SLACK))))
        return 0;

    struct encoding given = input->options.encoding;
    bool is_solaris = header->layout == GMON_OLD_SOLARIS;
    return 1 + MAGIC * (header->layout == GMON_BSD44) + COMPLETE * complete +
           AS_GIVEN *
               (given.word_size == word_size && given.big_endian == header->encoding.big_endian) +
           WHOLE_ARCS * whole_arcs +
           HINTED * (is_solaris && input->options.system == SYSTEM_SOLARIS) +
           (!is_solaris && glibc_scale(histogram, word_size) ? GLIBC_BINS
                                                             : has_round_bins(histogram, 0));
}

/* Sets of layouts. Solaris's differs from old BSD's only in 64-bit files, so it loses a tie. */
enum { BSD_LAYOUTS = 1 << GMON_OLD_BSD | 1 << GMON_BSD44, SOLARIS_LAYOUT = 1 << GMON_OLD_SOLARIS };

static bool choose_header(const struct input *input, unsigned layouts, struct header *chosen)
{
    unsigned best = 0;
    for (size_t i = 0; i < COUNT_OF(all_encodings); i++) {
        for (enum gmon_layout layout = GMON_OLD_BSD; layout <= GMON_OLD_SOLARIS; layout++) {
            struct header header = {layout, all_encodings[i]};
            if (!(layouts >> layout & 1) || !parse_header(input->bytes, &header))
                continue;
            unsigned score = plausibility(input, &header);
            if (score > best)
                *chosen = header;
            best = MAX(best, score);
        }
    }
    return best > 0;
}

/*
 * A 64-bit Windows program writes a 32-bit count and leaves the rest of the word uninitialized, as
 * it does the end of the header. Without the program, that and the usual image bases give it away.
 */
static bool has_padded_counts(const struct input *input, const struct header *header)
{
    static const uint8_t zeros[12];
    const uint64_t cygwin_base = 0x100400000;
    const uint64_t mingw_base = 0x140000000;
    if (header->layout != GMON_BSD44 || header->encoding.big_endian)
        return false;
    uint64_t low = header->histogram.low;
    return input->options.system == SYSTEM_WINDOWS || low >> 20 == cygwin_base >> 20 ||
           low >> 20 == mingw_base >> 20 ||
           memcmp(input->bytes.data + header->size - sizeof zeros, zeros, sizeof zeros) != 0;
}

static void read_arcs(const struct input *input, struct cursor *in, bool padded,
                      struct profile *profile)
{
    while (cursor_left(in)) {
        uint64_t from = cursor_word(in);
        uint64_t to = cursor_word(in);
        uint64_t calls = cursor_word(in);
        if (cursor_failed(in)) {
            input_warn_truncated(input, error_truncated(in, "a call arc"));
            return;
        }
        struct arc arc = {.calls = padded ? (uint32_t)calls : calls};
        arc.from = gmon_location(profile, 0, from, ROLE_ROUNDED_RETURN);
        arc.to = gmon_location(profile, 0, to, ROLE_CALLEE);
        profile_add_arc(profile, arc, NULL);
    }
}

static struct error *read_untagged(const struct input *input, unsigned layouts,
                                   struct profile *profile)
{
    struct header header;
    if (!choose_header(input, layouts, &header))
        return error_at_byte(0, "not the header of a BSD gmon.out, in any word size or byte order");
    gmon_begin(profile, header.encoding);
    struct cursor in = cursor_of(input->bytes, header.encoding);
    cursor_take(&in, header.size);
    if (header.layout != GMON_OLD_SOLARIS)
        header.histogram.scale = glibc_scale(&header.histogram, header.encoding.word_size);
    TRY(gmon_read_bins(&in, header.histogram, profile));
    cursor_seek(&in, header.arcs_start);
    if (cursor_failed(&in))
        return error_truncated(&in, "the histogram");
    read_arcs(input, &in, has_padded_counts(input, &header), profile);
    gmon_finish(input, profile);
    return NULL;
}

static bool recognize_bsd(const struct input *input)
{
    struct header header;
    return choose_header(input, BSD_LAYOUTS, &header);
}

static struct error *read_bsd(const struct input *input, struct profile *profile)
{
    return read_untagged(input, BSD_LAYOUTS, profile);
}

static bool recognize_solaris(const struct input *input)
{
    struct header header;
    return choose_header(input, BSD_LAYOUTS | SOLARIS_LAYOUT, &header) &&
           header.layout == GMON_OLD_SOLARIS;
}

static struct error *read_solaris(const struct input *input, struct profile *profile)
{
    return read_untagged(input, SOLARIS_LAYOUT, profile);
}

const struct format bsd_gmon_format = {"bsd-gmon", "BSD, MinGW and Cygwin gmon.out", recognize_bsd,
                                       read_bsd, TRAIT_COUNTED_BY_MCOUNT};
const struct format solaris_gmon_format = {"solaris-gmon", "old Solaris gmon.out",
                                           recognize_solaris, read_solaris,
                                           TRAIT_COUNTED_BY_MCOUNT};
