#include "formats/gperftools/cpu.h"

#include "formats/gperftools/cpu_dumps.h"
#include "formats/gperftools/java.h"
#include "formats/gperftools/stack_text.h"
#include "model/sample_feed.h"

enum { JAVA_VERSION = 1 };

struct cpu_reader {
    struct cursor in;
    struct memory_map map;
    uint64_t version, period;
    bool adjusted; /* no address is a return address */
    id_array stack;
};

static void reader_deinit(struct cpu_reader *reader)
{
    memory_map_deinit(&reader->map);
    free(reader->stack.items);
}

/* The header is 0, then 3: the only clue to the word size and byte order. */
static bool find_header(const struct input *input, struct cursor *found)
{
    size_t start = input->bytes.size - stack_text_body(input).length;
    for (size_t i = 0; i < COUNT_OF(all_encodings); i++) {
        *found = cursor_of(input->bytes, all_encodings[i]);
        cursor_seek(found, start);
        struct cursor in = *found;
        uint64_t zero = cursor_word(&in);
        uint64_t header_words = cursor_word(&in);
        uint64_t version = cursor_word(&in);
        if (!zero && header_words >= 3 && header_words < 64 && version <= JAVA_VERSION)
            return true;
    }
    return false;
}

static struct error *read_header(const struct input *input, struct cpu_reader *reader)
{
    struct cursor *in = &reader->in;
    if (!find_header(input, in))
        return error_at_byte(0, "not the header of a gperftools CPU profile");
    cursor_word(in);
    uint64_t header_words = cursor_word(in);
    reader->version = cursor_word(in);
    reader->period = cursor_word(in);
    cursor_take(in, (header_words - 2) * in->encoding.word_size);
    return cursor_failed(in) ? error_truncated(in, "the header") : NULL;
}

/* The memory map, or Java's names. */
static void read_ending(const struct input *input, struct cpu_reader *reader,
                        struct byte_range ending)
{
    const char *file = input_text(input).data;
    struct lines lines = lines_of(text_between(file + ending.start, file + ending.end));
    if (reader->version == JAVA_VERSION) {
        while (lines_next_content(&lines))
            if (!java_read_name(&reader->map, lines.line))
                lines_skip(&lines);
    } else {
        memory_map_read(&reader->map, &lines);
        memory_map_warn_of_limits(&reader->map, input->name, input->warnings);
        if (lines.number && !lines.terminated) {
            input_warn_truncated(input,
                                 error_at_byte(ending.end, "the file ends inside the memory map"));
            return;
        }
    }
    lines_warn_skipped(&lines, input->name, input->warnings);
}

/* cpu_dumps_find() has checked the depth. */
static void read_stack(struct cpu_reader *reader)
{
    struct cursor in = reader->in; /* a copy can stay in registers */
    size_t depth = cursor_word(&in);
    array_resize(&reader->stack, depth);
    uint32_t *next = reader->stack.items;
    uint64_t leaf = 0;
    for (size_t i = 0; i < depth; i++) {
        uint64_t address = cursor_word(&in);
        if (i == 0 || reader->adjusted) {
            leaf = address;
            *next++ = memory_map_locate_instruction(&reader->map, address);
        } else if (i > 1 || address != leaf) { /* some unwinders record the leaf twice */
            *next++ = memory_map_locate_return(&reader->map, address);
        }
    }
    reader->stack.count = (size_t)(next - reader->stack.items);
    reader->in = in;
}

static void add_time(const struct input *input, uint64_t microseconds, struct profile *profile)
{
    profile->kind = PROFILE_CPU;
    if (!microseconds) {
        warnings_add(input->warnings, WARN_RATE_UNKNOWN,
                     "%s: the sampling period is recorded as 0, so samples are shown instead of "
                     "time; shares are still right",
                     input->name);
        return;
    }
    profile->default_metric = profile_add_metric(profile, "cpu", UNIT_NANOSECONDS);
    profile->period = (double)microseconds * 1000;
    profile->period_unit = UNIT_NANOSECONDS;
}

static void add_samples(struct cpu_reader *reader, struct sample_feed *feed,
                        struct byte_range records)
{
    for (reader->in.offset = records.start; reader->in.offset < records.end;) {
        double count = (double)cursor_word(&reader->in);
        read_stack(reader);
        sample_feed_add(feed, IDS_OF(&reader->stack), NO_LABELS,
                        (double[]){count, count * feed->profile->period});
    }
}

static struct error *read_records(const struct input *input, bool symbolized,
                                  struct profile *profile)
{
    AUTO(reader_deinit) struct cpu_reader reader = {.map.profile = profile};
    TRY(read_header(input, &reader));
    stack_text_relay_warnings(input);
    profile->encoding = reader.in.encoding;

    AUTO_FREE cpu_dump_array dumps = {0};
    struct error *cut = cpu_dumps_find(input, reader.in, &dumps);
    size_t records_end = array_last(&dumps).records.end;
    bool rewritten = symbolized && cut && reader.period == REWRITTEN_PERIOD;
    if (rewritten && records_end == input->bytes.size)
        error_destroy(cut);
    else if (cut && records_end == reader.in.offset)
        return cut;
    else if (cut)
        input_warn_truncated(input, cut);
    reader.adjusted = rewritten || reader.version == JAVA_VERSION;

    profile_add_metric(profile, "samples", UNIT_COUNT);
    if (!rewritten)
        add_time(input, reader.period, profile);
    AUTO(sample_feed_finish) struct sample_feed feed;
    sample_feed_init(&feed, profile, input->options.jobs);
    array_each (dump, &dumps) {
        /* One that is cut makes do with the map before it. */
        if (dump->ending.end) {
            memory_map_deinit(&reader.map);
            reader.map = (struct memory_map){.profile = profile};
            read_ending(input, &reader, dump->ending);
        }
        add_samples(&reader, &feed, dump->shared);
        add_samples(&reader, &feed, dump->records);
    }
    return NULL;
}

struct error *gperftools_cpu_read_symbolized(const struct input *input, struct profile *profile)
{
    return read_records(input, true, profile);
}

static bool recognize_cpu(const struct input *input)
{
    struct cursor in;
    return find_header(input, &in);
}

static struct error *read_cpu(const struct input *input, struct profile *profile)
{
    return read_records(input, false, profile);
}

const struct format gperftools_cpu_format = {"gperftools-cpu",    "gperftools or Java CPU profile",
                                             recognize_cpu,       read_cpu,
                                             TRAIT_SIGNAL_FRAMES, .has_depth_limit = true};
