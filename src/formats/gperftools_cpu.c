/* The binary CPU profile of gperftools' libprofiler: counted stacks, then the memory map as text.
 */
#include "formats/format.h"
#include "formats/memory_map.h"

/* The header is 0, then 3: the only clue to the word size and byte order. */
static bool find_encoding(struct bytes bytes, struct encoding *found)
{
    static const struct encoding encodings[] = {{8, false}, {8, true}, {4, false}, {4, true}};
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        struct cursor in = cursor_of(bytes, encodings[i]);
        uint64_t zero = cursor_word(&in);
        uint64_t header_words = cursor_word(&in);
        uint64_t version = cursor_word(&in);
        if (!zero && header_words >= 3 && header_words < 64 && version <= 1) {
            *found = encodings[i];
            return true;
        }
    }
    return false;
}

/* Moves past the trailer, and leaves in `records_end` the end of the last whole record. */
static struct error *skip_records(struct cursor *in, size_t *records_end)
{
    for (;;) {
        *records_end = in->offset;
        if (!cursor_left(in))
            return error_at_byte(in->offset, "the file ends without its trailer and memory map");
        uint64_t count = cursor_word(in);
        uint64_t depth = cursor_word(in);
        if (cursor_failed(in) || !cursor_has(in, depth, in->encoding.word_size))
            return error_truncated(in, "a stack");
        struct cursor first = *in;
        cursor_take(in, depth * in->encoding.word_size);
        if (count == 0 && depth == 1 && cursor_word(&first) == 0)
            return NULL;
    }
}

static void read_stack(struct cursor *in, struct memory_map *map, id_array *stack)
{
    uint64_t depth = cursor_word(in);
    uint64_t leaf = 0;
    stack->count = 0;
    for (uint64_t i = 0; i < depth; i++) {
        uint64_t address = cursor_word(in);
        if (i == 0) {
            leaf = address;
            array_push(stack, memory_map_locate(map, leaf, ROLE_INSTRUCTION));
        } else if (i > 1 || address != leaf) { /* some unwinders record the leaf twice */
            array_push(stack, memory_map_locate_return(map, address));
        }
    }
}

static void add_metrics(const struct input *input, uint64_t microseconds, struct profile *profile)
{
    profile->kind = PROFILE_CPU;
    profile_add_metric(profile, "samples", UNIT_COUNT);
    if (!microseconds) {
        warnings_add(input->warnings, "rate-unknown",
                     "%s: the sampling period is recorded as 0, so samples are shown instead of "
                     "time; shares are still right",
                     input->name);
        return;
    }
    profile->default_metric = profile_add_metric(profile, "cpu", UNIT_NANOSECONDS);
    profile->period = (double)microseconds * 1000;
    profile->period_unit = UNIT_NANOSECONDS;
}

static bool recognize_cpu(const struct input *input)
{
    struct encoding encoding;
    return find_encoding(input->bytes, &encoding);
}

static struct error *read_cpu(const struct input *input, struct profile *profile)
{
    if (!find_encoding(input->bytes, &profile->encoding))
        return error_at_byte(0, "not the header of a gperftools CPU profile");
    struct cursor in = cursor_of(input->bytes, profile->encoding);
    cursor_word(&in);
    uint64_t header_words = cursor_word(&in);
    cursor_word(&in);
    uint64_t period = cursor_word(&in);
    cursor_take(&in, (header_words - 2) * in.encoding.word_size);
    if (cursor_failed(&in))
        return error_truncated(&in, "the header");
    add_metrics(input, period, profile);

    /* The map comes last but is needed first. */
    AUTO(memory_map_deinit) struct memory_map map = {.profile = profile};
    struct cursor ahead = in;
    size_t records_end;
    struct error *error = skip_records(&ahead, &records_end);
    if (error && records_end == in.offset)
        return error;
    if (!error) {
        struct lines lines = lines_of(text_after(input_text(input), ahead.offset));
        memory_map_read(&map, &lines);
        if (lines.number && !lines.terminated)
            error = error_at_byte(input->bytes.size, "the file ends inside the memory map");
        else
            lines_warn_skipped(&lines, input->name, input->warnings);
    }
    if (error)
        input_warn_truncated(input, error);

    AUTO_FREE id_array stack = {0};
    while (in.offset < records_end) {
        double count = (double)cursor_word(&in);
        read_stack(&in, &map, &stack);
        profile_add_sample(profile, IDS_OF(&stack), NO_LABELS,
                           (double[]){count, count * profile->period});
    }
    return NULL;
}

const struct format gperftools_cpu_format = {"gperftools-cpu", "gperftools CPU profile",
                                             recognize_cpu, read_cpu};
