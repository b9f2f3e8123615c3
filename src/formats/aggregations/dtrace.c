/* DTrace's aggregations of stacks: a frame a line, leaf first, and then the value on its own. */
#include "formats/aggregations/records.h"

struct dtrace_reader {
    struct stack_records records;
    struct lines lines;
    struct lines keys; /* at a line that holds keys if a stack follows; its number is 0 if none */
    bool follows_value;
    double lost, last_value;
    size_t run_count; /* of ascending values, each of which is one printing */
};

static void reader_deinit(struct dtrace_reader *reader)
{
    records_deinit(&reader->records);
}

static bool is_address(struct text text)
{
    uint64_t address;
    return text_starts_with(text, "0x") && text_take_hex(&text, &address) && !text.length;
}

/* Takes a number from the end of a line that has something before it. */
static bool take_last_value(struct text *line, double *value)
{
    size_t start = line->length;
    while (start && !is_blank(line->data[start - 1]))
        start--;
    if (!start || !parse_value(text_after(*line, start), value))
        return false;
    line->length = start;
    return true;
}

/* Folded stacks and a debugger's frames have backquotes too, but end in numbers. */
static bool is_plainly_frame(struct text line)
{
    struct text function = line;
    struct text module = text_take_until(&function, '`');
    double value;
    return is_address(line) || (module.length && function.length && !text_find(function, "`") &&
                                !take_last_value(&function, &value));
}

static bool is_histogram_heading(struct text line)
{
    return text_starts_with(line, "value") && text_find(line, "- Distribution -");
}

static bool recognize_dtrace(const struct input *input)
{
    enum { LINES_TRIED = 2000, MOST_STRAYS = 100 };
    size_t frames = 0, strays = 0;
    for (struct lines lines = lines_of(input_text(input)); lines.number < LINES_TRIED &&
                                                           strays < frames * 10 + MOST_STRAYS &&
                                                           lines_next_content(&lines);) {
        struct text line = lines.line;
        double value;
        if (memchr(line.data, 0, line.length))
            return false;
        bool ends_record =
            parse_value(line, &value) || is_histogram_heading(line) ||
            (!text_find(line, "`") && take_last_value(&line, &value) && text_ends_with(line, "  "));
        if (ends_record && frames)
            return true;
        bool is_frame =
            is_plainly_frame(lines.line) && !text_find(text_take_until(&line, '`'), " ");
        frames += is_frame;
        strays += !is_frame && !ends_record;
    }
    return false;
}

static void add_keys(struct stack_records *records, struct text line)
{
    line = text_trim(line);
    while (line.length) { /* columns are padded */
        const char *gap = text_find(line, "  ");
        struct text key = text_between(line.data, gap ? gap : text_end(line));
        records_add_key(records, key);
        line = text_trim(text_after(line, key.length));
    }
}

static void use_keys(struct dtrace_reader *reader)
{
    if (reader->keys.number)
        add_keys(&reader->records, reader->keys.line);
    reader->keys.number = 0;
}

static void skip_keys(struct dtrace_reader *reader)
{
    if (!reader->keys.number)
        return;
    struct lines *lines = &reader->lines;
    if (!lines->skipped_count++) {
        lines->first_skipped = text_trim(reader->keys.line);
        lines->first_skipped_number = reader->keys.number;
    }
    reader->keys.number = 0;
}

static void add_frame(struct dtrace_reader *reader, struct text line)
{
    use_keys(reader);
    struct printed_frame frame = {text_of(""), line, text_of("")};
    if (text_find(line, "`"))
        frame.module = text_take_until(&frame.function, '`');
    frame.function = without_offset(frame.function);
    records_add_frame(&reader->records, frame);
}

static void add_value(struct dtrace_reader *reader, double value, bool is_sorted)
{
    use_keys(reader);
    reader->run_count += !reader->run_count || (is_sorted && value < reader->last_value);
    reader->last_value = value;
    reader->follows_value = true;
    records_add_value(&reader->records, 0, value);
}

static double read_histogram(struct lines *lines)
{
    double sum = 0;
    struct lines next = *lines;
    for (double count; lines_next(&next) && parse_histogram_row(next.line, &count); *lines = next)
        sum += count;
    return sum;
}

static bool is_frame_next(struct lines lines)
{
    return lines_next(&lines) && is_plainly_frame(text_trim(lines.line));
}

/* "dtrace: 12 aggregation drops on CPU 0"; or the CPU, id and name of a probe, or their heading. */
static bool read_message(struct dtrace_reader *reader, struct text line)
{
    uint64_t number, probe;
    if (text_take(&line, "dtrace: ")) {
        if (text_take_u64(&line, &number) && text_find(line, " drop"))
            reader->lost += (double)number;
        return true;
    }
    return text_find(line, "FUNCTION:NAME") ||
           (text_take_u64(&line, &number) && text_take_u64(&line, &probe) && text_find(line, ":") &&
            !is_frame_next(reader->lines));
}

/* It is a line of keys if a stack follows. dtrace indents those, unless all lost its indentation.
 */
static void read_other_line(struct dtrace_reader *reader, struct text line)
{
    if (read_message(reader, line) || line.data[0] == '#')
        return;
    skip_keys(reader);
    reader->keys = reader->lines;
    if (line.data == reader->lines.line.data && !is_frame_next(reader->lines))
        skip_keys(reader);
}

static void read_line(struct dtrace_reader *reader, struct text line)
{
    struct stack_records *records = &reader->records;
    bool follows_value = reader->follows_value;
    bool has_begun = records->stack.count || reader->keys.number;
    reader->follows_value = false;
    struct text keys = line;
    double value;
    if (!line.length) {
        records_end_stack(records);
    } else if (is_histogram_heading(line)) {
        add_value(reader, read_histogram(&reader->lines), false);
    } else if (parse_value(line, &value) &&
               (has_begun || !(follows_value || is_frame_next(reader->lines)))) {
        add_value(reader, value, true); /* else it is a key, such as a pid */
    } else if (records->stack.count && take_last_value(&keys, &value) &&
               text_ends_with(keys, "  ")) {
        add_keys(records, keys);
        add_value(reader, value, true);
    } else if (records->stack.count || is_plainly_frame(line)) {
        add_frame(reader, line); /* a runtime's helper can print anything */
    } else {
        read_other_line(reader, line);
    }
}

static struct error *read_dtrace(const struct input *input, struct profile *profile)
{
    AUTO(reader_deinit)
    struct dtrace_reader reader = {{input, profile}, lines_of(input_text(input))};
    profile_add_metric(profile, "samples", UNIT_COUNT);
    while (lines_next(&reader.lines)) {
        struct text line = text_trim(reader.lines.line);
        text_take(&line, "^C");
        read_line(&reader, line);
    }
    skip_keys(&reader);
    if (reader.run_count > 1)
        warnings_note(input->warnings,
                      "%s: its values start to rise %zu times, so it holds several aggregations, "
                      "or printings of one; they are added",
                      input->name, reader.run_count);
    return records_finish(&reader.records, &reader.lines, 0, reader.lost);
}

const struct format dtrace_format = {"dtrace", "DTrace's aggregations of stacks", recognize_dtrace,
                                     read_dtrace, .is_text = true};
