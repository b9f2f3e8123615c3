/* The file that the Solaris run-time linker keeps for LD_PROFILE: bins, then a table of arcs. */
#include <inttypes.h>

#include "formats/gmon/gmon.h"
#include "formats/gmon/solaris.h"

enum { LOCK_END = 32, BIN_WIDTH = 4, SHORT_HEADER = 52, ALIGNED_HEADER = 56 };

/* The version is 1 for 32-bit libraries and 2 for 64-bit ones, and so shows the byte order too. */
static struct encoding stated_encoding(const struct input *input)
{
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        struct cursor in = cursor_of(input->bytes, (struct encoding){4, big_endian});
        bool has_magic = cursor_u32(&in) == UINT32_MAX;
        uint32_t version = cursor_u32(&in);
        if (has_magic && (version == 1 || version == 2))
            return (struct encoding){(uint8_t)(4 * version), big_endian};
    }
    return (struct encoding){0};
}

static bool recognize_linker_profile(const struct input *input)
{
    return stated_encoding(input).word_size != 0;
}

static size_t arc_size(struct encoding encoding)
{
    return 2 * (size_t)encoding.word_size + 8;
}

/* SPARC pads the 32-bit header and i386 does not; only one leaves room for whole arcs. */
static size_t header_size(struct encoding encoding, uint64_t size_without_bins)
{
    if (encoding.word_size == 8)
        return ALIGNED_HEADER;
    size_t likely = encoding.big_endian ? ALIGNED_HEADER : SHORT_HEADER;
    size_t other = SHORT_HEADER + ALIGNED_HEADER - likely;
    return (size_without_bins - other) % arc_size(encoding) == 0 ? other : likely;
}

static void read_arcs(struct cursor *in, uint32_t module, struct profile *profile)
{
    /* All ones is a caller outside the library, and one less is an unknown caller. */
    uint64_t unknown = (in->encoding.word_size == 4 ? UINT32_MAX : UINT64_MAX) - 1;
    while (cursor_has(in, 1, arc_size(in->encoding))) {
        uint64_t from = cursor_word(in);
        uint64_t to = cursor_word(in);
        struct arc arc = {.from = NO_ID, .calls = cursor_u32(in)};
        cursor_take(in, 4);
        if (!arc.calls)
            continue;
        if (from < unknown)
            arc.from = gmon_location(profile, module, from, ROLE_RETURN);
        arc.to = gmon_location(profile, module, to, ROLE_CALLEE);
        profile_add_arc(profile, arc, NULL);
    }
}

static struct error *read_linker_profile(const struct input *input, struct profile *profile)
{
    struct cursor in = cursor_of(input->bytes, stated_encoding(input));
    if (!in.encoding.word_size)
        return error_at_byte(0, "not a profile of the Solaris run-time linker");
    cursor_seek(&in, LOCK_END);
    uint64_t high = cursor_word(&in);
    uint32_t bin_bytes = cursor_u32(&in);
    uint32_t file_size = cursor_u32(&in);
    uint32_t next_arc = cursor_u32(&in);
    uint32_t arc_capacity = cursor_u32(&in);
    if (cursor_failed(&in))
        return error_truncated(&in, "its header");
    if (!high || bin_bytes < 2 || bin_bytes % 2)
        return error_at_byte(LOCK_END, "the histogram's range or size is impossible");

    struct histogram histogram = {.module = library_profile_begin(input, profile, in.encoding),
                                  .high = (uint64_t)bin_bytes / 2 * BIN_WIDTH,
                                  .bin_count = bin_bytes / 2,
                                  .rate = SOLARIS_RATE,
                                  .dimension = "seconds",
                                  .dimension_letter = 's'};
    cursor_seek(&in, header_size(in.encoding, MAX(file_size, in.bytes.size) - bin_bytes));
    TRY(gmon_read_bins(&in, histogram, profile));

    read_arcs(&in, histogram.module, profile);
    if (cursor_left(&in) || in.bytes.size < file_size)
        input_warn_truncated(input, error_truncated(&in, "the arc table"));
    if (arc_capacity && next_arc >= arc_capacity)
        warnings_add(input->warnings, WARN_SATURATED,
                     "%s: the arc table is full at %" PRIu32 " entries, so calls may be missing; "
                     "delete the file and record a shorter run",
                     input->name, arc_capacity);
    gmon_finish(input, profile);
    return NULL;
}

const struct format solaris_linker_format = {"solaris-linker", "Solaris run-time linker profile",
                                             recognize_linker_profile, read_linker_profile};
