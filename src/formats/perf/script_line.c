#include "formats/perf/script_line.h"

/* perf pads a period to this many columns, and an id to no fewer than this. */
enum { PERIOD_WIDTH = 10, ID_WIDTH = 5 };

static bool consists_of(struct text word, const char *characters)
{
    for (size_t i = 0; i < word.length; i++)
        if (!word.data[i] || !strchr(characters, word.data[i]))
            return false;
    return word.length > 0;
}

static bool is_number(struct text word)
{
    return consists_of(word, "0123456789");
}

static bool is_address(struct text word)
{
    return word.length <= 16 && consists_of(word, "0123456789abcdef");
}

/* Returns the number of decimals, or 0 if it is no time. */
static size_t parse_time(struct text word, uint64_t *time)
{
    if (!text_ends_with(word, ":"))
        return 0;
    word.length--;
    struct text seconds = text_take_until(&word, '.');
    if (!is_number(seconds) || !is_number(word) || !text_to_u64(seconds, time))
        return 0;
    for (size_t place = 0; place < 9; place++)
        *time = *time * 10 + (place < word.length ? (uint64_t)(word.data[place] - '0') : 0);
    return word.length;
}

static bool is_event(struct text word)
{
    return word.length > 1 && (text_ends_with(word, ":") || text_starts_with(word, "PERF_RECORD_"));
}

/* A thread's name can look like a time, but hardly with perf's decimals or an event after it. */
static struct text find_time(struct text line, uint64_t *time)
{
    enum { FEWEST_DECIMALS = 6 };
    for (struct text word; (word = text_take_word(&line)).length;) {
        size_t decimals = parse_time(word, time);
        if (!decimals)
            continue;
        struct text rest = line;
        struct text next = text_take_word(&rest);
        if (decimals >= FEWEST_DECIMALS || !next.length ||
            is_event(is_number(next) ? text_take_word(&rest) : next))
            return word;
    }
    return line;
}

/* A name such as "tmux: server" has a word like that too, but not in an event's place. */
static struct text find_event(struct text line)
{
    const char *name_end = text_trim(line).data + MIN(text_trim(line).length, LONGEST_THREAD_NAME);
    bool follows_number = false;
    for (struct text word; (word = text_take_word(&line)).length;) {
        if (is_event(word) &&
            (follows_number || text_end(word) > name_end || !text_trim(line).length))
            return word;
        follows_number = consists_of(word, "0123456789/[]-");
    }
    return line;
}

/*
 * An address is padded to 16 columns after a blank, and one blank parts it from its symbol. Of a
 * data address and an instruction's, the second is the frame. Empty, at the end, if there is none.
 */
static struct text find_frame(struct text text, bool starts_line)
{
    struct text frame = {text_end(text), 0};
    for (struct text rest = text, word; (word = text_take_word(&rest)).length;) {
        size_t indent = 0;
        while (word.data - indent > text.data && is_blank(word.data[-(ptrdiff_t)indent - 1]))
            indent++;
        bool is_first = word.data - indent == text.data;
        bool is_padded = indent >= 2 && indent + word.length > 16;
        bool has_symbol =
            rest.length > 1 && !is_blank(rest.data[1]) &&
            !consists_of(text_take_word(&(struct text){rest.data, rest.length}), "0123456789/[]-");
        if (is_address(word) &&
            (has_symbol ? is_padded || word.length == 16 || (is_first && !starts_line)
                        : is_padded && !text_trim(rest).length))
            frame = text_between(word.data, text_end(text));
    }
    return frame;
}

/* The fields before the time, which are read from the right since a name can hold anything. */
struct thread_fields {
    struct text text;
    bool is_aligned; /* the line still has perf's padding */
};

/* `width` is that of its column, or 0 where that cannot be seen. */
static struct text last_field(const struct thread_fields *fields, size_t *width)
{
    struct text text = fields->text;
    while (text.length && is_blank(text.data[text.length - 1]))
        text.length--;
    const char *start = text_end(text);
    while (start > text.data && !is_blank(start[-1]))
        start--;
    const char *padding = start;
    while (padding > text.data && is_blank(padding[-1]))
        padding--;
    *width = !fields->is_aligned || start == text.data
                 ? 0
                 : (size_t)(text_end(text) - padding) - (padding > text.data);
    return text_between(start, text_end(text));
}

static bool take_field(struct thread_fields *fields, const char *characters, const char *ending)
{
    size_t width;
    struct text word = last_field(fields, &width);
    if (!consists_of(word, characters) || !text_find(word, ending))
        return false;
    fields->text = text_between(fields->text.data, word.data);
    return true;
}

static bool take_ids(struct thread_fields *fields, struct script_heading *heading)
{
    size_t width;
    struct text word = last_field(fields, &width);
    struct text rest = word;
    int64_t first;
    int64_t second = 0;
    if (!text_take_i64(&rest, &first))
        return false;
    bool has_both = text_take(&rest, "/");
    if ((has_both && !text_take_i64(&rest, &second)) || rest.length ||
        (!has_both && width && width < ID_WIDTH && first < 100))
        return false;
    heading->pid = has_both ? first : -1;
    heading->tid = has_both ? second : first;
    fields->text = text_between(fields->text.data, word.data);
    return true;
}

/* With no time between them, a period is told from an id by its column, or by following one. */
static void take_period(struct thread_fields *fields, struct script_heading *heading)
{
    size_t width;
    struct text word = last_field(fields, &width);
    uint64_t period;
    if (!is_number(word) || !text_to_u64(word, &period))
        return;
    struct thread_fields before = {text_between(fields->text.data, word.data), fields->is_aligned};
    struct thread_fields trial = before;
    struct script_heading ids = {0};
    bool follows_id = take_field(&trial, "[-0123456789]", "]") ||
                      (take_ids(&trial, &ids) && (ids.pid >= 0 || ids.tid >= 100));
    if (width ? width < PERIOD_WIDTH : !follows_id)
        return;
    heading->period = period;
    heading->has_period = true;
    *fields = before;
}

static void parse_thread(struct thread_fields fields, struct script_heading *heading)
{
    if (!heading->has_time)
        take_period(&fields, heading);
    struct thread_fields plain = fields;
    if (take_field(&fields, "0123456789:.", ":")) /* -F +tod */
        take_field(&fields, "0123456789-", "-");
    take_field(&fields, "KUHGgMESp", ""); /* -F +misc */
    bool has_cpu = take_field(&fields, "[-0123456789]", "]");
    if (!take_ids(&fields, heading) && !has_cpu)
        fields = plain;
    heading->command = text_trim(fields.text);
}

/* What follows the time: [PERIOD] [EVENT:] */
static struct text take_period_and_event(struct text text, struct script_heading *heading)
{
    struct text rest = text;
    struct text word = text_take_word(&rest);
    struct text after_next = rest;
    struct text next = text_take_word(&after_next);
    bool starts_frame = is_address(next) && next.length > 5 && is_digit(next.data[0]) &&
                        text_trim(after_next).length;
    if (is_number(word) &&
        (next.length ? is_event(next) || starts_frame || find_frame(text, true).data == next.data
                     : !find_frame(text, true).length)) {
        heading->has_period = text_to_u64(word, &heading->period);
        text = rest;
        word = text_take_word(&rest);
    }
    if (!is_event(word))
        return text;
    heading->event = (struct text){word.data, word.length - text_ends_with(word, ":")};
    return rest;
}

/* Registers, an instruction's bytes and branches follow the frame. */
static struct text without_trailer(struct text line)
{
    static const char *const starts[] = {" ABI:", " ilen: ", " insn: "};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const char *start = text_find(line, starts[i]);
        line = start ? text_between(line.data, start) : line;
    }
    const char *branch = text_find(line, "/0x");
    while (branch && branch > line.data && !is_blank(branch[-1]))
        branch--;
    return branch && text_starts_with(text_between(branch, text_end(line)), "0x")
               ? text_between(line.data, branch)
               : line;
}

bool is_script_trailer(struct text line)
{
    static const char *const starts[] = {"ABI:", "ilen: ", "insn: ", "PERF_RECORD_FINISHED"};
    line = text_trim(line);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(line, starts[i]))
            return true;
    return (line.length > 1 && line.data[0] == '|' && is_digit(line.data[1])) ||
           (text_starts_with(line, "0x") && text_find(text_take_word(&line), "/0x"));
}

struct script_heading parse_script_heading(struct text line)
{
    struct script_heading heading = {.pid = -1, .tid = -1, .event = text_of("")};
    struct text anchor = find_time(line, &heading.time);
    heading.has_time = anchor.length > 0;
    if (!heading.has_time) {
        struct text frame = find_frame(line, true);
        anchor = find_event(text_between(line.data, frame.data));
        anchor.data = anchor.length ? anchor.data : frame.data;
    }
    parse_thread(
        (struct thread_fields){text_between(line.data, anchor.data), text_find(line, "  ") != NULL},
        &heading);
    struct text rest =
        text_between(heading.has_time ? text_end(anchor) : anchor.data, text_end(line));
    if (anchor.length)
        rest = take_period_and_event(rest, &heading);
    rest = without_trailer(rest);
    heading.frame = anchor.length ? find_frame(rest, false) : rest;
    heading.text = text_trim(text_between(rest.data, heading.frame.data));
    if (text_find(heading.frame, "=0x")) /* the arguments of a probe */
        heading.frame.length = 0;
    return heading;
}

/* Symbols and paths both hold parentheses, so the object is found by balancing from the right. */
static struct text take_object(struct text *text)
{
    size_t depth = 0;
    for (size_t at = text_ends_with(*text, ")") ? text->length : 0; at-- > 0;) {
        depth += text->data[at] == ')';
        if (text->data[at] != '(' || --depth)
            continue;
        if (at && !is_blank(text->data[at - 1]))
            break;
        struct text object = {text->data + at + 1, text->length - at - 2};
        *text = text_trim((struct text){text->data, at});
        return object;
    }
    return text_of("");
}

static void drop_offset(struct text *symbol)
{
    const char *plus = symbol->length ? memrchr(symbol->data, '+', symbol->length) : NULL;
    if (!plus)
        return;
    struct text offset = text_between(plus + 1, text_end(*symbol));
    uint64_t value;
    if (text_starts_with(offset, "0x") && text_take_hex(&offset, &value) && !offset.length)
        *symbol = text_between(symbol->data, plus);
}

bool parse_script_frame(struct text line, struct script_frame *frame)
{
    *frame = (struct script_frame){0};
    if (!text_take_hex(&line, &frame->address) || (line.length && !is_blank(line.data[0])))
        return false;
    line = text_trim(line);
    frame->object = take_object(&line);
    drop_offset(&line);
    frame->symbol = line;
    frame->inlined = text_is(frame->object, "inlined");
    if (frame->inlined || text_is(frame->object, "[unknown]"))
        frame->object.length = 0;
    if (text_is(frame->symbol, "[unknown]"))
        frame->symbol.length = 0;
    return true;
}
