/* Folded stacks, as FlameGraph's scripts write them: "root;caller;leaf VALUE", one a line. */
#include "formats/viewers/folded.h"

#include "base/files.h"
#include "base/parallel.h"
#include "formats/gperftools/pprof_names.h"
#include "formats/interchange.h"
#include "formats/named.h"
#include "model/sample_feed.h"

/* What one spelling of a frame stands for. */
struct spelling {
    struct text text;
    uint32_t location;
    bool is_inlined;
};

enum { BATCH_BYTES = 1 << 20, BATCH_LINES = 1 << 14, BATCH_PARTS = 8, FEWEST_TO_DIVIDE = 500 };

struct stack_line {
    struct text frames;
    double values[2];
    size_t depth; /* 0 unless its locations are already known */
};

struct folded_reader {
    struct profile *profile;
    struct sample_feed feed;
    ARRAY(struct spelling) spellings;
    struct index index;
    ARRAY(struct stack_line) batch;
    size_t batch_bytes;
    id_array known[BATCH_PARTS]; /* the stacks of each part's lines that have a depth */
    id_array stack;
    ARRAY(struct frame) inlined; /* waiting for their host, innermost first */
};

static void reader_deinit(struct folded_reader *reader)
{
    free(reader->spellings.items);
    index_deinit(&reader->index);
    free(reader->stack.items);
    free(reader->batch.items);
    for (size_t part = 0; part < BATCH_PARTS; part++)
        free(reader->known[part].items);
    free(reader->inlined.items);
}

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

static bool drop_suffix(struct text *name, const char *suffix)
{
    if (name->length <= strlen(suffix) || !text_ends_with(*name, suffix))
        return false;
    name->length -= strlen(suffix);
    return true;
}

/* py-spy and its like write "name (file:line)". The name stays whole, as other tools show it. */
static void find_source(struct profile *profile, struct text name, struct frame *frame)
{
    const char *open = text_ends_with(name, ")") ? text_find(name, " (") : NULL;
    if (!open)
        return;
    struct text place = text_between(open + strlen(" ("), text_end(name) - 1);
    if (take_line_number(&place, &frame->line))
        frame->file = source_path(profile, profile_text(profile, place));
}

static struct spelling interpret(struct profile *profile, struct text text)
{
    struct spelling spelling = {.text = text};
    struct text name = text_trim(text);
    struct function function = {0};
    for (size_t i = 0; i < COUNT_OF(folded_annotations); i++)
        if (drop_suffix(&name, folded_annotations[i].suffix))
            function.module = profile_string(profile, folded_annotations[i].module);
    spelling.is_inlined = drop_suffix(&name, "_[i]") || drop_suffix(&name, "[inline]");
    name = text_trim(name);

    struct frame frame = {0};
    find_source(profile, name, &frame);
    function.linkage_name = profile_text(profile, name);
    uint64_t tag;
    pprof_take_tag(&name, &tag);
    function.name = profile_text(profile, name);
    function.file = frame.file;
    function.start_line = frame.line;
    frame.function = profile_add_function(profile, function);
    spelling.location = profile_add_frame_location(profile, frame);
    return spelling;
}

struct wanted_spelling {
    const struct spelling *spellings;
    struct text text;
};

static bool spelling_matches(const void *opaque, uint32_t id)
{
    const struct wanted_spelling *wanted = opaque;
    return text_equal(wanted->spellings[id].text, wanted->text);
}

static const struct spelling *look_up(struct folded_reader *reader, struct text text)
{
    uint32_t id = index_intern(&reader->index, hash_bytes(text.data, text.length), spelling_matches,
                               &(struct wanted_spelling){reader->spellings.items, text},
                               reader->spellings.count);
    if (id == reader->spellings.count) {
        /* Names are compared often, and copies lie closer together than the originals. */
        text.data = arena_copy(&reader->profile->strings.arena, text.data, text.length);
        array_push(&reader->spellings, interpret(reader->profile, text));
    }
    return &reader->spellings.items[id];
}

static void push_frame(struct folded_reader *reader, const struct spelling *spelling, bool is_root)
{
    struct profile *profile = reader->profile;
    uint32_t location = spelling->location;
    if (spelling->is_inlined || reader->inlined.count) {
        array_push(&reader->inlined, *location_host(profile, location));
        if (spelling->is_inlined && !is_root && reader->inlined.count < MAX_INLINE_DEPTH)
            return;
        location = profile_add_named_location(profile, (struct address){.module = NO_ID},
                                              reader->inlined.items, reader->inlined.count);
        reader->inlined.count = 0;
    }
    array_push(&reader->stack, location);
}

static struct text take_last_frame(struct text *frames)
{
    const char *separator = memrchr(frames->data, ';', frames->length);
    struct text name = text_between(separator ? separator + 1 : frames->data, text_end(*frames));
    frames->length -= name.length + (separator != NULL);
    return name;
}

/* It changes nothing in the reader, and so gives up on a new name or an inlined call. */
static size_t append_known_stack(const struct folded_reader *reader, struct text frames,
                                 id_array *stacks)
{
    size_t start = stacks->count;
    while (frames.length) {
        struct wanted_spelling wanted = {reader->spellings.items, take_last_frame(&frames)};
        uint64_t hash = hash_bytes(wanted.text.data, wanted.text.length);
        uint32_t found = index_probe(&reader->index, hash, spelling_matches, &wanted)->id_plus_one;
        if (!found || wanted.spellings[found - 1].is_inlined) {
            stacks->count = start;
            break;
        }
        array_push(stacks, wanted.spellings[found - 1].location);
    }
    return stacks->count - start;
}

static size_t start_of_part(const struct folded_reader *reader, size_t part)
{
    return reader->batch.count * part / BATCH_PARTS;
}

static void find_known_stacks(void *context, size_t part, size_t worker)
{
    (void)worker;
    struct folded_reader *reader = context;
    id_array stacks = reader->known[part]; /* the original shares a cache line with others */
    stacks.count = 0;
    for (size_t i = start_of_part(reader, part); i < start_of_part(reader, part + 1); i++)
        reader->batch.items[i].depth =
            append_known_stack(reader, reader->batch.items[i].frames, &stacks);
    reader->known[part] = stacks;
}

/* Threads look the names up. New ones are then added in order, so that their ids are the same. */
static void add_batch(struct folded_reader *reader, size_t jobs)
{
    if (reader->spellings.count && reader->batch.count >= FEWEST_TO_DIVIDE)
        parallel_for(jobs, BATCH_PARTS, find_known_stacks, reader);
    for (size_t part = 0; part < BATCH_PARTS; part++) {
        size_t used = 0;
        for (size_t i = start_of_part(reader, part); i < start_of_part(reader, part + 1); i++) {
            struct stack_line *line = &reader->batch.items[i];
            reader->stack.count = 0;
            while (!line->depth && line->frames.length) {
                const struct spelling *spelling = look_up(reader, take_last_frame(&line->frames));
                push_frame(reader, spelling, !line->frames.length);
            }
            struct ids stack = IDS_OF(&reader->stack);
            if (line->depth)
                stack = (struct ids){reader->known[part].items + used, line->depth};
            used += line->depth;
            sample_feed_add(&reader->feed, stack, NO_LABELS, line->values);
        }
    }
    reader->batch.count = reader->batch_bytes = 0;
}

static void batch_stack(struct folded_reader *reader, struct text frames, const double *values)
{
    if (text_take(&frames, ESTIMATED_MARK ";"))
        reader->profile->estimated_stacks = true;
    while (text_ends_with(frames, ";"))
        frames.length--;
    while (text_starts_with(frames, ";"))
        frames = text_after(frames, 1);
    array_push(&reader->batch, (struct stack_line){frames, {values[0], values[1]}});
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

    AUTO(reader_deinit) struct folded_reader reader = {.profile = profile};
    sample_feed_init(&reader.feed, profile, input->options.jobs);
    while (lines_next(&lines)) {
        reader.batch_bytes += lines.line.length + 1;
        if (reader.batch_bytes > BATCH_BYTES || reader.batch.count == BATCH_LINES) {
            add_batch(&reader, input->options.jobs);
            reader.batch_bytes = lines.line.length;
            lines_forget(&lines);
        }
        if (!text_trim(lines.line).length || text_trim(lines.line).data[0] == '#')
            continue;
        bool is_indented = is_blank(lines.line.data[0]);
        struct text frames = lines.line = text_trim(lines.line);
        double values[2] = {0};
        if (take_value(&frames, &values[differential]) &&
            (!differential || take_value(&frames, &values[0])) && is_stack(frames, is_indented))
            batch_stack(&reader, frames, values);
        else
            lines_skip(&lines);
    }
    add_batch(&reader, input->options.jobs);
    sample_feed_finish(&reader.feed);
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
                                     .is_unmarked_text = true};
