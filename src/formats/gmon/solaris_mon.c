/* The old mon.out of `cc -p`: slots that count the calls of each function, then a histogram. */
#include <inttypes.h>

#include "formats/gmon/gmon.h"
#include "formats/gmon/solaris.h"

struct mon_layout {
    struct encoding encoding;
    uint64_t low, high;
    uint64_t slots, used_slots;
    uint32_t bin_count;
};

/*
 * There is no magic number. Slots fill from the front and mostly point into the code, which the
 * bins of an old gmon.out in their place would not.
 */
static bool slots_are_plausible(struct cursor *in, struct mon_layout *layout)
{
    uint64_t in_range = 0;
    for (uint64_t slot = 0; slot < layout->slots; slot++) {
        uint64_t pc = cursor_word(in);
        uint64_t calls = cursor_word(in);
        if (!pc && !calls)
            continue;
        if (!pc || layout->used_slots++ != slot)
            return false;
        in_range += pc >= layout->low && pc <= layout->high;
    }
    return 2 * in_range >= layout->used_slots;
}

static bool fits(const struct input *input, struct encoding encoding, struct mon_layout *layout)
{
    enum { WIDEST_BIN = 65536, MOST_SLOTS = 1 << 24 };
    struct cursor in = cursor_of(input->bytes, encoding);
    *layout = (struct mon_layout){.encoding = encoding};
    layout->low = cursor_word(&in);
    layout->high = cursor_word(&in);
    layout->slots = cursor_word(&in);
    if (input->stream && layout->slots < MOST_SLOTS) {
        layout->slots = MIN(layout->slots, cursor_left(&in) / 2 / encoding.word_size);
        return layout->low < layout->high && layout->slots && slots_are_plausible(&in, layout);
    }
    if (layout->low >= layout->high || !layout->slots ||
        !cursor_has(&in, layout->slots, 2 * (size_t)encoding.word_size) ||
        !slots_are_plausible(&in, layout))
        return false;
    uint64_t bins = cursor_left(&in) / 2;
    uint64_t range = layout->high - layout->low;
    layout->bin_count = (uint32_t)bins;
    return bins && bins < UINT32_MAX && cursor_left(&in) % 2 == 0 && bins <= range &&
           range / bins <= WIDEST_BIN;
}

/* Returns how many encodings fit; the program's, if it does, is the only one tried. */
static size_t find_layout(const struct input *input, struct mon_layout *found)
{
    if (input->options.encoding.word_size && fits(input, input->options.encoding, found))
        return 1;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(all_encodings); i++) {
        struct mon_layout layout;
        if (fits(input, all_encodings[i], &layout)) {
            *found = layout;
            count++;
        }
    }
    return count;
}

static bool recognize_mon(const struct input *input)
{
    struct mon_layout layout;
    return find_layout(input, &layout) > 0;
}

static struct error *read_mon(const struct input *input, struct profile *profile)
{
    struct mon_layout layout;
    size_t count = find_layout(input, &layout);
    if (!count)
        return error_at_byte(0, "not a mon.out, or one that is cut short");
    if (count > 1)
        return error_create(
            "the file does not show its word size and byte order; give the program too");

    struct histogram histogram = {.module = gmon_begin(profile, layout.encoding),
                                  .low = layout.low,
                                  .high = layout.high,
                                  .bin_count = layout.bin_count,
                                  .rate = SOLARIS_RATE,
                                  .dimension = "seconds",
                                  .dimension_letter = 's'};
    struct cursor in = cursor_of(input->bytes, layout.encoding);
    cursor_seek(&in, 3 * (uint64_t)layout.encoding.word_size);
    for (uint64_t slot = 0; slot < layout.used_slots; slot++) {
        uint32_t callee = gmon_location(profile, histogram.module, cursor_word(&in), ROLE_CALLEE);
        profile_add_arc(profile, (struct arc){NO_ID, callee, .calls = cursor_word(&in)}, NULL);
    }
    cursor_seek(&in, in.bytes.size - 2 * (uint64_t)layout.bin_count);
    TRY(gmon_read_bins(&in, histogram, profile));

    AUTO_FREE char *usage =
        string_format("%" PRIu64 "/%" PRIu64 " call counts used", layout.used_slots, layout.slots);
    profile_add_comment(profile, usage);
    if (layout.used_slots == layout.slots)
        warnings_add(input->warnings, WARN_SATURATED,
                     "%s: all %" PRIu64 " call counters are in use, so some functions may have "
                     "none; give monitor() more",
                     input->name, layout.slots);
    gmon_finish(input, profile);
    return NULL;
}

const struct format solaris_mon_format = {"solaris-mon", "old Solaris mon.out", recognize_mon,
                                          read_mon};
