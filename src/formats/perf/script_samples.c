#include "formats/perf/script_samples.h"

#include "formats/named.h"

/* No other field can pass for this: "dd 12" is a heading, and so is "cc1 [003]". */
static bool is_clearly_frame(struct text line, struct script_frame *frame)
{
    if (!parse_script_frame(line, frame))
        return false;
    struct text address = text_take_word(&line);
    struct text word = text_take_word(&line);
    bool has_digit = false;
    for (size_t i = 0; i < address.length; i++)
        has_digit |= is_digit(address.data[i]);
    bool is_field = !word.length || is_digit(word.data[0]) ||
                    (word.length > 1 && word.data[0] == '[' && is_digit(word.data[1])) ||
                    (text_ends_with(word, ":") && !frame->object.length);
    return !is_field && (has_digit || frame->object.length);
}

static bool is_tabbed_frame(struct text line, struct script_frame *frame)
{
    return text_starts_with(line, "\t") && parse_script_frame(line, frame);
}

/* The name of a thread may start with "#" too, but its line has fields, and none of these marks. */
static bool is_comment(struct text line, const struct script_heading *heading)
{
    return text_starts_with(text_trim(line), "#") &&
           (heading->command.length > LONGEST_THREAD_NAME || text_find(line, " : ") ||
            (!heading->has_time && text_find(heading->text, " = ")));
}

static struct script_shape find_shape(struct text text)
{
    enum { LINES_TRIED = 4000, DEEPEST_ON_AVERAGE = 64 };
    struct script_shape shape = {0};
    size_t contents = 0;
    size_t blocks = 0;
    size_t timed = 0;
    bool in_block = false;
    for (struct lines lines = lines_of(text); contents < LINES_TRIED && lines_next(&lines);) {
        struct text line = lines.line;
        struct script_frame frame = {0};
        bool is_tabbed = is_tabbed_frame(line, &frame);
        struct script_heading heading =
            is_tabbed ? (struct script_heading){0} : parse_script_heading(line);
        if (text_starts_with(line, "#") && !heading.has_time)
            continue;
        bool has_content = text_trim(line).length;
        blocks += has_content && !in_block;
        contents += in_block = has_content;
        timed += heading.has_time;
        shape.has_chains |= is_tabbed;
        shape.is_indented |= has_content && is_blank(line.data[0]);
        shape.has_objects |=
            (is_tabbed || is_clearly_frame(heading.frame.length ? heading.frame : line, &frame)) &&
            frame.object.length;
    }
    shape.has_times = timed > 0;
    /* Only chains are followed by a blank line. */
    shape.has_chains |= blocks > 1 && contents / blocks <= DEEPEST_ON_AVERAGE;
    return shape;
}

void script_scanner_init(struct script_scanner *scanner, struct lines lines)
{
    *scanner = (struct script_scanner){.lines = lines, .shape = find_shape(lines.rest)};
}

void script_scanner_deinit(struct script_scanner *scanner)
{
    free(scanner->levels.items);
}

/* With -F +srcline: FILE:LINE, or OBJECT[ADDRESS] where there is none. */
static bool read_source_line(struct script_scanner *scanner, struct text line)
{
    if (!scanner->levels.count || (scanner->shape.is_indented && !is_blank(line.data[0])))
        return false;
    line = text_trim(line);
    struct script_level level = array_last(&scanner->levels);
    if (text_ends_with(line, " (inlined)")) {
        line.length -= strlen(" (inlined)");
        level.parsed.inlined = true;
    }
    struct script_frame frame;
    if (text_find(line, "  ") || is_clearly_frame(line, &frame) ||
        !(take_line_number(&line, &level.line) ||
          (text_ends_with(line, "]") && !text_find(line, " ["))))
        return false;
    level.file = level.line ? line : level.file;
    array_last(&scanner->levels) = level;
    return true;
}

/* A last line may have lost only its line end, but then it still closes its object's name. */
static bool is_cut_line(const struct script_scanner *scanner)
{
    struct text content = text_trim(scanner->lines.line);
    return !scanner->lines.terminated && scanner->shape.has_objects && content.length &&
           content.data[0] != '#' && !text_ends_with(content, ")");
}

/* What is known of the sample being read. */
struct open_sample {
    bool has_begun, has_chain;
    bool after_blank;
    struct lines at_heading;
};

static bool has_fields(const struct script_heading *heading)
{
    return heading->has_time || heading->event.length || heading->tid >= 0 || heading->has_period;
}

static bool continues_chain(const struct script_scanner *scanner, const struct open_sample *sample,
                            const struct script_heading *heading, struct script_frame *frame)
{
    struct text line = scanner->lines.line;
    if (heading->has_time || !parse_script_frame(line, frame))
        return false;
    if (scanner->shape.has_times)
        return sample->has_begun &&
               (is_blank(line.data[0]) || frame->object.length || !scanner->shape.is_indented);
    /* A heading without a frame of its own is followed by a chain, if by anything. */
    bool expects_chain = sample->has_begun && !scanner->heading.frame.length &&
                         (scanner->shape.has_chains || has_fields(&scanner->heading));
    if (expects_chain && text_starts_with(sample->at_heading.line, "#") && !sample->has_chain)
        expects_chain = is_clearly_frame(line, frame); /* or that was a comment */
    if (expects_chain && !sample->after_blank)
        return !heading->event.length || frame->object.length;
    return scanner->shape.has_chains && !heading->command.length && !has_fields(heading) &&
           is_clearly_frame(line, frame);
}

static void begin_sample(struct script_scanner *scanner, struct open_sample *sample,
                         const struct script_heading *heading)
{
    scanner->heading = *heading;
    scanner->levels.count = 0;
    *sample = (struct open_sample){true, .at_heading = scanner->lines};
    struct script_level only = {0};
    if (heading->frame.length && parse_script_frame(heading->frame, &only.parsed))
        array_push(&scanner->levels, only);
}

static void add_level(struct script_scanner *scanner, struct open_sample *sample,
                      struct script_frame frame)
{
    if (!sample->has_begun) {
        struct script_heading none = {text_of(""), text_of(""), .pid = -1, .tid = -1};
        begin_sample(scanner, sample, &none);
    }
    if (!sample->has_chain) /* what the heading had was a data address */
        scanner->levels.count = 0;
    sample->has_chain = true;
    sample->after_blank = false;
    array_push(&scanner->levels, (struct script_level){frame});
}

/* Whether there is a sample. A line that only looked like a heading is counted as skipped. */
static bool end_sample(struct script_scanner *scanner, struct open_sample *sample)
{
    const struct script_heading *heading = &scanner->heading;
    if (!sample->has_begun)
        return false;
    sample->has_begun = false;
    if (text_starts_with(heading->event, "PERF_RECORD_")) {
        struct text text = heading->text;
        uint64_t lost;
        if (text_starts_with(heading->event, "PERF_RECORD_LOST") && text_take(&text, "lost") &&
            text_take_u64(&text, &lost))
            scanner->lost += (double)lost;
        return false;
    }
    if (scanner->levels.count || heading->has_time ||
        (heading->event.length && (heading->tid >= 0 || heading->has_period)))
        return true;
    if (!text_starts_with(text_trim(sample->at_heading.line), "#")) {
        struct lines current = scanner->lines;
        scanner->lines.line = sample->at_heading.line;
        scanner->lines.number = sample->at_heading.number;
        lines_skip(&scanner->lines);
        scanner->lines.line = current.line;
        scanner->lines.number = current.number;
    }
    return false;
}

enum line_kind { LINE_OTHER, LINE_FRAME, LINE_HEADING };

/* Without indentation or padding, a sample of one frame and no other field. */
static void find_bare_frame(const struct script_scanner *scanner, struct script_heading *heading)
{
    struct script_frame frame;
    if (heading->has_time || heading->frame.length ||
        !is_clearly_frame(scanner->lines.line, &frame))
        return;
    *heading = (struct script_heading){text_of(""), text_of(""), .frame = scanner->lines.line,
                                       .pid = -1, .tid = -1};
}

static enum line_kind classify(struct script_scanner *scanner, const struct open_sample *sample,
                               struct script_frame *frame)
{
    struct text line = scanner->lines.line;
    *frame = (struct script_frame){0};
    if (line.data[0] == '\t' && parse_script_frame(line, frame))
        return LINE_FRAME;
    struct script_heading *heading = &scanner->next;
    *heading = parse_script_heading(line);
    if (is_comment(line, heading) || (!heading->has_time && is_script_trailer(line)))
        return LINE_OTHER;
    if (!scanner->shape.has_times)
        find_bare_frame(scanner, heading);
    if (continues_chain(scanner, sample, heading, frame))
        return LINE_FRAME;
    if (heading->has_time)
        return LINE_HEADING;
    if (!sample->after_blank && read_source_line(scanner, line))
        return LINE_OTHER;
    bool is_marked = text_starts_with(text_trim(line), "#");
    bool may_begin = !is_marked || heading->frame.length || !sample->has_begun ||
                     sample->after_blank || !sample->has_chain;
    if (!scanner->shape.has_times && may_begin &&
        (heading->command.length <= LONGEST_THREAD_NAME || has_fields(heading)))
        return LINE_HEADING;
    if (!is_marked)
        lines_skip(&scanner->lines);
    return LINE_OTHER;
}

bool script_scanner_next(struct script_scanner *scanner)
{
    struct open_sample sample = {0};
    if (scanner->has_next)
        begin_sample(scanner, &sample, &scanner->next);
    scanner->has_next = false;
    lines_forget(&scanner->lines);
    while (lines_next(&scanner->lines)) {
        if (!sample.has_begun) {
            scanner->levels.count = 0;
            lines_forget(&scanner->lines);
        }
        if (!text_trim(scanner->lines.line).length) {
            /* With no fields to start a sample, only this ends one. */
            if (!has_fields(&scanner->heading) && !scanner->heading.frame.length &&
                end_sample(scanner, &sample))
                return true;
            sample.after_blank = true;
            continue;
        }
        if (is_cut_line(scanner)) {
            scanner->is_cut = true;
            sample.has_begun &= scanner->lines.line.data[0] != '\t'; /* it lacks its outer frames */
            break;
        }
        struct script_frame frame;
        enum line_kind kind = classify(scanner, &sample, &frame);
        if (kind == LINE_FRAME && scanner->shape.has_times && !sample.has_begun)
            lines_skip(&scanner->lines); /* the text starts inside a sample */
        else if (kind == LINE_FRAME)
            add_level(scanner, &sample, frame);
        if (kind != LINE_HEADING)
            continue;
        if (end_sample(scanner, &sample))
            return scanner->has_next = true;
        begin_sample(scanner, &sample, &scanner->next);
    }
    return end_sample(scanner, &sample);
}

/* A line of nm or of `git log --oneline` also starts in hexadecimal, but goes on in words. */
static bool is_symbol(struct text symbol)
{
    return symbol.length && (!text_find(symbol, " ") || text_find(symbol, "::"));
}

bool script_recognize(struct text text)
{
    enum { LINES_TRIED = 50 };
    AUTO(string_pool_deinit) struct string_pool symbols = {0};
    size_t tried = 0;
    size_t frames = 0;
    for (struct lines lines = lines_of(text); tried < LINES_TRIED && lines_next(&lines);) {
        struct text content = text_trim(lines.line);
        if (content.length && memchr(content.data, 0, content.length))
            return false;
        struct script_heading heading = parse_script_heading(lines.line);
        if (!content.length ||
            (content.data[0] == '#' && !heading.has_time && !heading.frame.length))
            continue;
        tried++;
        if (heading.has_time && heading.event.length && heading.tid >= 0)
            return true;
        struct script_frame frame;
        bool is_tabbed = is_tabbed_frame(lines.line, &frame);
        if (is_tabbed && content.data - lines.line.data > 1)
            return true;
        if (!is_tabbed && !(heading.frame.length ? parse_script_frame(heading.frame, &frame)
                                                 : is_clearly_frame(lines.line, &frame)))
            continue;
        if (frame.object.length && strchr("/[", frame.object.data[0]))
            return true;
        if (frame.object.length && (is_tabbed || heading.has_time || heading.event.length))
            return true;
        if (frame.address > UINT8_MAX && is_symbol(frame.symbol)) {
            string_pool_id(&symbols, frame.symbol);
            frames++;
        }
    }
    /* With nothing but addresses and symbols, it takes many of them, and some that repeat. */
    return frames * 2 >= tried && symbols.strings.count < frames;
}
