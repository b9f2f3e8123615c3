/*
 * bpftrace's maps of stacks: "@NAME[KEY, KEY]: VALUE", where a stack is a line end and then a frame
 * a line, leaf first. Each map that has stacks is a metric.
 */
#include "formats/aggregations/records.h"
#include "formats/cut_stacks.h"
#include "formats/named.h"
#include "formats/perf/script_line.h"

struct bpftrace_reader {
    struct stack_records records;
    struct lines lines;
    struct string_pool maps; /* in the order of the metrics */
    double lost;
};

static void reader_deinit(struct bpftrace_reader *reader)
{
    records_deinit(&reader->records);
    string_pool_deinit(&reader->maps);
}

/* Takes "@NAME". The terminal's echo of Ctrl-C can come before it. */
static bool take_map_name(struct text *line, struct text *name)
{
    struct text rest = *line;
    text_take(&rest, "^C");
    if (!text_take(&rest, "@"))
        return false;
    size_t length = 0;
    while (length < rest.length && rest.data[length] != '[' && rest.data[length] != ':' &&
           !is_blank(rest.data[length]))
        length++;
    *name = (struct text){rest.data, length};
    *line = text_after(rest, length);
    return text_starts_with(*line, "[") || text_starts_with(*line, ":");
}

/* The last "]:" of a line, or NULL. */
static const char *find_closing(struct text line)
{
    for (size_t at = line.length; at >= 2; at--)
        if (line.data[at - 2] == ']' && line.data[at - 1] == ':' &&
            (at == line.length || is_blank(line.data[at])))
            return line.data + at - 2;
    return NULL;
}

static bool opens_stack(struct text line, struct text *name)
{
    return take_map_name(&line, name) && (text_is(line, "[") || text_ends_with(line, ",")) &&
           !find_closing(line);
}

static bool recognize_bpftrace(const struct input *input)
{
    enum { HEAD_SIZE = 1 << 20 };
    struct text head = input_text(input);
    head.length = MIN(head.length, HEAD_SIZE);
    if (!head.length || !memchr(head.data, '@', head.length))
        return false;
    bool is_open = false;
    struct text name;
    for (struct lines lines = lines_of(head); lines_next_content(&lines);) {
        if (memchr(lines.line.data, 0, lines.line.length))
            return false;
        if (is_open && find_closing(lines.line) && strchr(",]", lines.line.data[0]))
            return true;
        is_open |= opens_stack(lines.line, &name);
    }
    return false;
}

static struct error *add_metrics(struct bpftrace_reader *reader)
{
    struct profile *profile = reader->records.profile;
    struct text name;
    for (struct lines lines = reader->lines; lines_next_content(&lines);) {
        if (!opens_stack(lines.line, &name) ||
            string_pool_id(&reader->maps, name) < profile->metrics.count)
            continue;
        if (profile->metrics.count == MAX_METRICS)
            return error_at_line(&lines, "more maps of stacks than the limit of %d", MAX_METRICS);
        const char *metric = profile_text(profile, name);
        add_named_metric(profile, metric ? metric : "samples", NULL);
    }
    return NULL;
}

/* "f+12", "[inlined] f@a.c:3", "0x1f"; in other modes "1f f+12 (/bin/a)", "1f", "BUILDID 0x1f". */
static void add_frame(struct stack_records *records, struct text line)
{
    struct printed_frame frame = {text_of(""), line, text_of("")};
    struct text rest = line;
    struct text first = text_take_word(&rest);
    struct text digits = first;
    uint64_t address;
    bool is_hex =
        !text_starts_with(first, "0x") && text_take_hex(&digits, &address) && !digits.length;
    struct script_frame parsed;
    AUTO_FREE char *raw = NULL;
    if (is_hex && rest.length && parse_script_frame(line, &parsed) &&
        (parsed.object.length || address >> 16)) {
        frame.module = parsed.object;
        frame.function = parsed.symbol;
    } else if (is_hex && !rest.length && address >> 16) {
        raw = string_format("0x%.*s", TEXT_ARGS(first));
        frame.function = text_of(raw);
    }
    text_take(&frame.function, "[inlined] ");
    const char *at =
        frame.function.length ? memrchr(frame.function.data, '@', frame.function.length) : NULL;
    struct text place = at ? text_between(at + 1, text_end(frame.function)) : frame.file;
    if (at && take_line_number(&place, &frame.line)) {
        frame.file = place;
        frame.function = text_between(frame.function.data, at);
    }
    frame.function = without_offset(frame.function);
    records_add_frame(records, frame);
}

static void add_keys(struct stack_records *records, struct text keys)
{
    records_end_stack(records);
    while (keys.length)
        records_add_key(records, text_take_until(&keys, ','));
}

/* A number; the total of stats(); or nothing, and then the rows of a histogram. */
static bool read_value(struct lines *lines, struct text text, double *value)
{
    const char *total = text_find(text, "total");
    if (total) {
        text = text_between(total + strlen("total"), text_end(text));
        text_take(&text, "=");
        return text_take_double(&text, value);
    }
    if (text_trim(text).length)
        return parse_value(text, value);
    *value = 0;
    struct lines next = *lines;
    for (double count; lines_next(&next) && parse_histogram_row(next.line, &count); *lines = next)
        *value += count;
    return true;
}

/* `keys` is what follows the bracket. At the end of the text, the record is left open. */
static void read_record(struct bpftrace_reader *reader, uint32_t metric, struct text keys)
{
    struct stack_records *records = &reader->records;
    struct lines *lines = &reader->lines;
    const char *closing;
    while (!(closing = find_closing(keys))) {
        add_keys(records, keys);
        do {
            if (!lines_next_content(lines))
                return;
            keys = lines->line;
            if (keys.data[0] != ',' && keys.data[0] != ']')
                add_frame(records, keys);
        } while (keys.data[0] != ',' && keys.data[0] != ']');
    }
    add_keys(records, text_between(keys.data, closing));
    double value = 0;
    bool has_value = read_value(lines, text_between(closing + 2, text_end(keys)), &value);
    if (!has_value && metric != NO_ID)
        lines_skip(lines);
    records_add_value(records, has_value ? metric : NO_ID, value);
}

static void read_line(struct bpftrace_reader *reader)
{
    struct text line = reader->lines.line, name;
    uint64_t lost;
    double value;
    if (take_map_name(&line, &name)) {
        uint32_t metric = string_pool_find(&reader->maps, name);
        if (text_take(&line, "[") && (metric != NO_ID || find_closing(line)))
            read_record(reader, metric, line);
        else if (text_take(&line, ":"))
            read_value(&reader->lines, line, &value);
    } else if (text_take(&line, "Lost ") && text_take_u64(&line, &lost)) {
        reader->lost += (double)lost;
    } else if (!text_starts_with(line, "Attach") && !text_is(line, "^C")) {
        lines_skip(&reader->lines);
    }
}

static struct error *read_bpftrace(const struct input *input, struct profile *profile)
{
    AUTO(reader_deinit)
    struct bpftrace_reader reader = {{input, profile}, lines_of(input_text(input))};
    TRY(add_metrics(&reader));
    while (lines_next_content(&reader.lines))
        read_line(&reader);
    if (profile->metrics.count > 1) {
        AUTO_FREE char *names = profile_metric_names(profile);
        warnings_note(input->warnings, "%s: each map of stacks is a metric: %s", input->name,
                      names);
    }
    return records_finish(&reader.records, &reader.lines, KERNEL_DEPTH_LIMIT, reader.lost);
}

const struct format bpftrace_format = {"bpftrace", "bpftrace's maps of stacks", recognize_bpftrace,
                                       read_bpftrace, .is_text = true};
