/* Folded stacks, as FlameGraph's scripts write them: "root;caller;leaf VALUE", one a line. */
#include "formats/viewers/folded.h"

#include "base/files.h"
#include "formats/viewers/folded_frames.h"

enum { BATCH_BYTES = 1 << 20, BATCH_LINES = 1 << 14 };

/* Takes the number from the end of a trimmed line. Names have spaces, so only the last counts. */
static bool take_value(struct text *line, double *value)
{
    size_t start = line->length;
    while (start && !is_blank(line->data[start - 1]))
        start--;
    struct text number = text_after(*line, start);
    if (!text_take_double(&number, value) || number.length)
        return false;
    *line = text_trim((struct text){line->data, start});
    return true;
}

static bool has_byte(struct text text, char byte)
{
    return text.length && memchr(text.data, byte, text.length);
}

/* A stack of one frame has no semicolon to go by. A sentence or a row of numbers is not one. */
static bool could_be_lone_frame(struct text text)
{
    struct text rest = text;
    struct text word = text_take_word(&rest);
    double number;
    if (!word.length || (text_take_double(&word, &number) && !word.length))
        return false;
    if (text_ends_with(text, ":") || text_ends_with(text, "=") || text_ends_with(text, ","))
        return false;
    return !rest.length || has_byte(text, '(') || has_byte(text, '[') || text_find(text, "::") ||
           (text_take_double(&rest, &number) && !rest.length);
}

/* In prose and code a blank follows each semicolon, and a table has nothing but numbers. */
static bool has_callers(struct text frames)
{
    bool has_join = false, has_letter = false;
    for (size_t i = 0; i < frames.length && !(has_join && has_letter); i++) {
        has_join |= frames.data[i] == ';' && (i + 1 == frames.length || frames.data[i + 1] != ' ');
        has_letter |= (uint8_t)frames.data[i] >= 'A';
    }
    return has_join && has_letter;
}

static bool is_plainly_function(struct text name)
{
    return text_is(name, "main") || text_is(name, NO_STACK_MARK) || text_is(name, "[unknown]") ||
           text_starts_with(name, "_Z") || text_ends_with(name, "_[k]") || text_find(name, "+0x") ||
           has_byte(name, '`') ||
           (name.length && name.data[0] > '9' && text_find(name, "::") && !has_byte(name, '='));
}

static bool is_before(struct text a, struct text b)
{
    int order = memcmp(a.data, b.data, MIN(a.length, b.length));
    return order ? order < 0 : a.length < b.length;
}

static bool has_folded_name(const struct input *input)
{
    const char *name = path_base(input->name);
    return strstr(name, "folded") || strstr(name, "collapsed");
}

/* What the first lines are. */
struct census {
    size_t stacks, lone_frames, others;
    bool has_function;
    bool is_plain, is_sorted; /* as hotarc and FlameGraph's scripts write it */
};

static struct census take_census(const struct input *input)
{
    enum { LINES_TRIED = 200 };
    struct census census = {.is_plain = true, .is_sorted = true};
    struct text previous = text_of("");
    bool is_named_so = has_folded_name(input);
    struct lines lines = lines_of(input_text(input));
    while (census.stacks + census.lone_frames + census.others < LINES_TRIED &&
           lines_next_content(&lines)) {
        struct text line = lines.line;
        double value;
        bool has_value = take_value(&line, &value);
        /* Binary data has these; a name with an odd byte in it spoils only its own line. */
        if (!has_value && !census.stacks &&
            (has_byte(line, '\0') || has_byte(line, '\x10') || has_byte(line, '\x12')))
            return (struct census){0};
        struct text callees = line;
        struct text root = text_take_until(&callees, ';');
        bool goes_on = input->stream && !lines.terminated && line.data[0] != '{' && !census.others;
        if ((has_value || goes_on) &&
            (has_callers(line) || (callees.length && (is_named_so || is_plainly_function(root))))) {
            census.stacks++;
        } else if (has_value && could_be_lone_frame(line) &&
                   (!callees.length || has_byte(root, '['))) {
            census.lone_frames++;
            census.has_function |= is_plainly_function(line);
            census.is_plain &=
                text_end(line)[0] == ' ' && text_end(line)[1] != ' ' && value == floor(value);
            census.is_sorted &= is_before(previous, line);
            previous = line;
        } else if (!has_value || line.length) {
            census.others++;
        }
    }
    return census;
}

bool could_be_flat_folded(const struct input *input)
{
    struct census census = take_census(input);
    return census.lone_frames > census.others * 2;
}

static bool recognize_folded(const struct input *input)
{
    enum { STRAYS_PER_STACK = 4 };
    struct census census = take_census(input);
    if (census.stacks)
        return census.others <= (census.stacks + census.lone_frames) * STRAYS_PER_STACK &&
               !text_starts_with(input_text(input), "<!");
    /* With no caller anywhere, something else must speak for it. Two lines have no order. */
    bool is_as_written =
        census.is_plain && !census.others && (census.is_sorted || census.lone_frames <= 2);
    return census.lone_frames > census.others * 2 &&
           (census.has_function || is_as_written || has_folded_name(input));
}

/* A name can end in a number too, so it takes every line of the head to tell that there are two
 * values. */
static bool is_differential(struct lines lines)
{
    bool any = false;
    while (lines_next_content(&lines)) {
        struct text line = lines.line;
        double value;
        if (!take_value(&line, &value))
            continue;
        bool has_two = take_value(&line, &value);
        if (!has_two && (has_byte(line, ';') || could_be_lone_frame(line)))
            return false;
        any |= has_two;
    }
    return any;
}

/* "warning: lost 40" ends in a value too, but is a message that got into the file. */
static bool is_stack(struct text frames, bool is_indented)
{
    enum { MOST_WORDS_IN_A_NAME = 3 };
    if (!frames.length)
        return is_indented; /* the empty stack is written as " 12" */
    if (has_byte(frames, ';') || could_be_lone_frame(frames))
        return true;
    size_t words = 0;
    for (struct text word; (word = text_take_word(&frames)).length; words++)
        if (text_ends_with(word, ":"))
            return false;
    return words <= MOST_WORDS_IN_A_NAME;
}

static struct error *read_folded(const struct input *input, struct profile *profile)
{
    AUTO(line_feed_deinit) struct line_feed feed = {0};
    struct lines lines = input_lines(input, &feed);
    bool differential = is_differential((struct lines){lines.rest, .separator = lines.separator});
    if (differential) {
        profile_add_metric(profile, "before", UNIT_COUNT);
        warnings_note(
            input->warnings,
            "%s: every line ends in two values, so they are read as the metrics before and after",
            input->name);
    }
    profile->default_metric =
        profile_add_metric(profile, differential ? "after" : "samples", UNIT_COUNT);

    AUTO(folded_frames_deinit) struct folded_frames stacks;
    folded_frames_init(&stacks, profile, input->options.jobs);
    for (size_t held = 0; lines_next(&lines);) {
        held += lines.line.length + 1;
        if (held > BATCH_BYTES || stacks.lines.count == BATCH_LINES) {
            folded_frames_add_held(&stacks);
            lines_forget(&lines);
            held = lines.line.length;
        }
        if (!text_trim(lines.line).length || text_trim(lines.line).data[0] == '#')
            continue;
        bool is_indented = is_blank(lines.line.data[0]);
        struct text frames = lines.line = text_trim(lines.line);
        double values[2] = {0};
        if (take_value(&frames, &values[differential]) &&
            (!differential || take_value(&frames, &values[0])) && is_stack(frames, is_indented))
            folded_frames_hold(&stacks, frames, values);
        else
            lines_skip(&lines);
    }
    folded_frames_add_held(&stacks);
    sample_feed_finish(&stacks.feed);
    if (!profile->samples.rows.count && lines.skipped_count)
        return error_create("line %zu: expected a stack and a value, as in \"main;parse 12\"",
                            lines.first_skipped_number);
    lines_warn_skipped(&lines, input->name, input->warnings);
    return NULL;
}

const struct format folded_format = {"folded",
                                     "folded stacks, as for flame graphs",
                                     recognize_folded,
                                     read_folded,
                                     .reads_streams = true,
                                     .is_text = true};
