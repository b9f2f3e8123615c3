/*
 * The text of Valgrind's callgrind and cachegrind, and of Xdebug: self costs by position, and calls
 * with their counts and recorded inclusive costs.
 */
#include <ctype.h>
#include <math.h>

#include "base/files.h"
#include "formats/callgrind/names.h"
#include "formats/callgrind/totals.h"
#include "formats/interchange.h"
#include "formats/named.h"
#include "model/units.h"

enum position_kind { POSITION_ADDRESS, POSITION_LINE, POSITION_OTHER };
enum { MAX_POSITIONS = 3 };

struct position {
    uint64_t columns[MAX_POSITIONS];
};

struct callgrind_reader {
    struct profile *profile;
    struct lines lines;
    struct callgrind_names names;

    enum position_kind positions[MAX_POSITIONS];
    size_t position_count;
    struct text events;
    double scales[MAX_METRICS];
    struct text program;
    bool calls_uncounted;
    double summary[MAX_METRICS]; /* of all parts, not yet scaled */
    bool looked_ahead;
    size_t undefined_names, first_undefined_line;

    struct callgrind_name current[NAME_KINDS], target[NAME_KINDS];
    bool target_given[NAME_KINDS];
    uint32_t function;     /* NO_ID until a cost needs it */
    const char *line_file; /* differs from the function's in inlined code */
    struct position position;
    struct arc call; /* waiting for its cost line, if it has a callee */

    /* Of the current part, to notice a cut file. */
    bool promises_totals, has_totals;
    double first_event_sum;
};

static void reader_deinit(struct callgrind_reader *reader)
{
    callgrind_names_deinit(&reader->names);
}

/* Takes the "key" of "key=value" or "key: value", which is empty for any other line. */
static struct text take_key(struct text *line)
{
    struct text key = {line->data, 0};
    while (key.length < line->length && islower((unsigned char)line->data[key.length]))
        key.length++;
    struct text rest = text_after(*line, key.length);
    text_skip_blanks(&rest);
    if (!key.length || !rest.length || (rest.data[0] != '=' && rest.data[0] != ':'))
        return text_of("");
    *line = rest;
    return key;
}

/* Any number of headings and names can come first. */
static bool recognize_callgrind(const struct input *input)
{
    enum { OTHER_LINES_TRIED = 100 };
    bool has_events = false;
    bool has_costs = false;
    size_t others = 0;
    for (struct lines lines = lines_of(input_text(input));
         others < OTHER_LINES_TRIED && lines_next(&lines);) {
        struct text line = text_trim(lines.line);
        struct text key = take_key(&line);
        has_events |= text_is(key, "events") && line.data[0] == ':';
        has_costs |= text_is(key, "fn") || text_is(key, "summary") || text_is(key, "totals");
        if (text_is(line, "# callgrind format") || (has_events && has_costs))
            return true;
        others += !key.length && line.length && line.data[0] != '#';
    }
    return false;
}

/* An event can carry its unit: Go writes "cpu(ms)" and Xdebug "Time_(10ns)". */
static double add_event(struct profile *profile, struct text event)
{
    struct text unit = event;
    struct text name = text_take_until(&unit, '(');
    unit = text_take_until(&unit, ')');
    uint64_t multiple = 1;
    text_take_u64(&unit, &multiple);
    if (text_ends_with(name, "_"))
        name.length--;
    bool has_unit = name.length && unit.length && (unit_named(unit) || multiple == 1);
    const char *metric = profile_text(profile, has_unit ? name : event);
    double scale = add_named_metric(profile, metric ? metric : "events",
                                    has_unit ? profile_text(profile, unit) : NULL);
    return has_unit ? scale * (double)multiple : 1;
}

static struct error *read_events(struct callgrind_reader *reader, struct text events)
{
    struct profile *profile = reader->profile;
    if (profile->metrics.count)
        return text_equal(events, reader->events)
                   ? NULL
                   : error_at_line(&reader->lines, "this part has other events than the first; "
                                                   "give each as a file of its own");
    reader->events = events;
    for (struct text event; (event = text_take_word(&events)).length;) {
        size_t column = profile->metrics.count;
        if (column == MAX_METRICS)
            return error_at_line(&reader->lines, "there are more events than the limit of %d",
                                 MAX_METRICS);
        reader->scales[column] = add_event(profile, event);
    }
    return NULL;
}

static struct error *read_position_kinds(struct callgrind_reader *reader, struct text kinds)
{
    reader->position_count = 0;
    for (struct text kind; (kind = text_take_word(&kinds)).length;) {
        if (reader->position_count == MAX_POSITIONS)
            return error_at_line(&reader->lines,
                                 "there are more positions than instr, bb and line");
        reader->positions[reader->position_count++] = text_is(kind, "instr")  ? POSITION_ADDRESS
                                                      : text_is(kind, "line") ? POSITION_LINE
                                                                              : POSITION_OTHER;
    }
    return NULL;
}

static void check_totals(struct callgrind_reader *reader, const struct input *input,
                         struct text totals)
{
    double stated;
    if (text_take_double(&totals, &stated) && stated < 0x1p53 && stated > reader->first_event_sum)
        warnings_add(input->warnings, WARN_TRUNCATED,
                     "%s: line %zu: the totals say %.0f but the costs add up to %.0f, so some "
                     "lines are missing; copy or record it again",
                     input->name, reader->lines.number, stated, reader->first_event_sum);
    reader->has_totals = true;
    reader->first_event_sum = 0;
}

static struct error *read_header(struct callgrind_reader *reader, const struct input *input,
                                 struct text key, struct text value)
{
    static const char *const unused[] = {"version", "pid", "part", "thread", "event"};
    if (text_is(key, "events"))
        return read_events(reader, value);
    if (text_is(key, "positions"))
        return read_position_kinds(reader, value);
    if (text_is(key, "totals")) {
        check_totals(reader, input, value);
    } else if (text_is(key, "summary")) {
        double stated;
        for (size_t i = 0; i < MAX_METRICS && text_take_double(&value, &stated); i++)
            reader->summary[i] += fabs(stated) <= 0x1p64 ? stated : 0;
    } else if (text_is(key, "creator")) {
        reader->promises_totals = text_starts_with(value, "callgrind-") || text_is(value, "hotarc");
    } else if (text_is(key, "cmd")) {
        reader->program = text_take_word(&value);
    } else if (text_is(key, "desc")) {
        reader->profile->estimated_stacks |= text_is(value, ESTIMATED_COMMENT);
        reader->calls_uncounted |= text_is(value, UNCOUNTED_COMMENT);
    } else {
        for (size_t i = 0; i < COUNT_OF(unused); i++)
            if (text_is(key, unused[i]))
                return NULL;
        lines_skip(&reader->lines);
    }
    return NULL;
}

static bool take_number(struct text *text, uint64_t *value)
{
    return text_starts_with(*text, "0x") ? text_take_hex(text, value) : text_take_u64(text, value);
}

/* Each column is a number, or is relative to that of the last cost line: +N, -N or *. */
static bool take_position(const struct callgrind_reader *reader, struct text *text,
                          struct position *position)
{
    *position = reader->position;
    for (size_t i = 0; i < reader->position_count; i++) {
        struct text word = text_take_word(text);
        if (text_is(word, "*"))
            continue;
        bool adds = text_take(&word, "+");
        bool subtracts = !adds && text_take(&word, "-");
        uint64_t number;
        if (!take_number(&word, &number) || word.length)
            return false;
        uint64_t *column = &position->columns[i];
        *column = adds ? *column + number : subtracts ? *column - number : number;
    }
    return true;
}

static uint32_t add_location(struct callgrind_reader *reader, uint32_t module, struct frame frame,
                             struct position position)
{
    struct address address = {.module = module};
    for (size_t i = 0; i < reader->position_count; i++) {
        uint64_t value = position.columns[i];
        if (reader->positions[i] == POSITION_LINE && value <= UINT32_MAX)
            frame.line = (uint32_t)value;
        else if (reader->positions[i] == POSITION_ADDRESS && value)
            address = (struct address){value, module, ADDRESS_LINK_TIME, ROLE_INSTRUCTION};
    }
    return profile_add_named_location(reader->profile, address, &frame, 1);
}

/* Missing costs are 0, and cachegrind writes one as a dot. */
static bool take_costs(const struct callgrind_reader *reader, struct text text, double *costs,
                       bool *any)
{
    for (size_t i = 0; i < reader->profile->metrics.count; i++) {
        struct text word = text_take_word(&text);
        costs[i] = 0;
        if (word.length && !text_is(word, ".") &&
            (!text_take_double(&word, &costs[i]) || word.length || fabs(costs[i]) > 0x1p64))
            return false;
        *any |= costs[i] != 0;
    }
    return !text_take_word(&text).length;
}

static void read_cost_line(struct callgrind_reader *reader, struct text text)
{
    struct profile *profile = reader->profile;
    struct position position;
    double costs[MAX_METRICS];
    bool any = false;
    if (!profile->metrics.count || !take_position(reader, &text, &position) ||
        !take_costs(reader, text, costs, &any)) {
        lines_skip(&reader->lines);
        return;
    }
    reader->position = position;
    reader->has_totals = false;
    bool is_call = reader->call.to != NO_CALLEE;
    if (!any && !is_call)
        return;
    reader->first_event_sum += is_call ? 0 : costs[0];
    for (size_t i = 0; i < profile->metrics.count; i++)
        costs[i] *= reader->scales[i];
    if (reader->function == NO_ID)
        reader->function = callgrind_add_function(profile, reader->current);
    struct frame frame = {.function = reader->function, .file = reader->line_file};
    uint32_t location = add_location(reader, reader->current[NAME_OBJECT].module, frame, position);
    if (is_call)
        profile_add_arc(
            profile, (struct arc){location, reader->call.to, .calls = reader->call.calls}, costs);
    else
        profile_add_sample(profile, (struct ids){&location, 1}, NO_LABELS, costs);
    reader->call.to = NO_CALLEE;
}

static struct error *read_call(struct callgrind_reader *reader, struct text text)
{
    if (!text_take_u64(&text, &reader->call.calls))
        return error_at_line(&reader->lines, "a call has no count");
    if (reader->calls_uncounted)
        reader->call.calls = 0;
    struct position position;
    if (!take_position(reader, &text, &position))
        position = (struct position){0};
    if (!reader->target_given[NAME_OBJECT])
        reader->target[NAME_OBJECT] = reader->current[NAME_OBJECT];
    if (!reader->target_given[NAME_FILE])
        reader->target[NAME_FILE].text = reader->line_file;
    reader->target_given[NAME_OBJECT] = reader->target_given[NAME_FILE] = false;
    struct frame frame = {.function = callgrind_add_function(reader->profile, reader->target),
                          .file = reader->target[NAME_FILE].text};
    reader->call.to = add_location(reader, reader->target[NAME_OBJECT].module, frame, position);
    return NULL;
}

enum name_use { USE_CURRENT, USE_FOR_LINES, USE_FOR_TARGET, USE_FOR_JUMP };

struct name_setting {
    const char *key;
    enum name_kind kind;
    enum name_use use;
};

static const struct name_setting *find_setting(struct text key)
{
    static const struct name_setting settings[] = {
        {"cfn", NAME_FUNCTION, USE_FOR_TARGET}, {"cfi", NAME_FILE, USE_FOR_TARGET},
        {"cfl", NAME_FILE, USE_FOR_TARGET},     {"cob", NAME_OBJECT, USE_FOR_TARGET},
        {"fn", NAME_FUNCTION, USE_CURRENT},     {"fl", NAME_FILE, USE_CURRENT},
        {"ob", NAME_OBJECT, USE_CURRENT},       {"fi", NAME_FILE, USE_FOR_LINES},
        {"fe", NAME_FILE, USE_FOR_LINES},       {"jfi", NAME_FILE, USE_FOR_JUMP},
        {"jfn", NAME_FUNCTION, USE_FOR_JUMP},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (text_is(key, settings[i].key))
            return &settings[i];
    return NULL;
}

static void look_ahead_for_names(struct callgrind_reader *reader)
{
    reader->looked_ahead = true;
    for (struct lines lines = reader->lines; lines_next_content(&lines);) {
        const struct name_setting *setting = find_setting(take_key(&lines.line));
        if (setting && text_take(&lines.line, "="))
            callgrind_name_foresee(&reader->names, reader->profile, setting->kind, lines.line);
    }
}

static struct callgrind_name find_name(struct callgrind_reader *reader, enum name_kind kind,
                                       struct text text)
{
    struct callgrind_name name;
    if (callgrind_name_read(&reader->names, reader->profile, kind, text, &name))
        return name;
    if (!reader->looked_ahead)
        look_ahead_for_names(reader);
    if (!callgrind_name_read(&reader->names, reader->profile, kind, text, &name) &&
        !reader->undefined_names++)
        reader->first_undefined_line = reader->lines.number;
    return name;
}

static void read_name(struct callgrind_reader *reader, struct name_setting setting,
                      struct text text)
{
    struct callgrind_name name = find_name(reader, setting.kind, text);
    if (setting.use == USE_FOR_TARGET) {
        reader->target[setting.kind] = name;
        reader->target_given[setting.kind] = true;
    } else if (setting.use == USE_FOR_LINES) {
        reader->line_file = name.text;
    } else if (setting.use == USE_CURRENT) {
        reader->current[setting.kind] = name;
        reader->function = NO_ID;
        reader->line_file = reader->current[NAME_FILE].text;
    }
}

static struct error *read_setting(struct callgrind_reader *reader, struct text key,
                                  struct text value)
{
    if (text_is(key, "calls"))
        return read_call(reader, value);
    const struct name_setting *setting = find_setting(key);
    if (setting)
        read_name(reader, *setting, value);
    else if (!text_is(key, "jump") && !text_is(key, "jcnd"))
        lines_skip(&reader->lines);
    return NULL;
}

static struct error *read_line(struct callgrind_reader *reader, const struct input *input)
{
    struct text line = reader->lines.line;
    struct text key = take_key(&line);
    if (key.length && text_take(&line, "="))
        return read_setting(reader, key, line);
    if (key.length && text_take(&line, ":"))
        return read_header(reader, input, key, text_trim(line));
    read_cost_line(reader, line);
    return NULL;
}

static void mark_program(struct profile *profile, struct text command)
{
    const char *path = profile_text(profile, command);
    const char *name = path ? profile_string(profile, path_base(path)) : NULL;
    array_each (module, &profile->modules)
        module->is_main = module->name == name;
}

static struct error *read_callgrind(const struct input *input, struct profile *profile)
{
    AUTO(reader_deinit)
    struct callgrind_reader reader = {
        .profile = profile,
        .lines = lines_of(input_text(input)),
        .positions = {POSITION_LINE},
        .position_count = 1,
        .current = {[NAME_OBJECT] = {.module = NO_ID}},
        .function = NO_ID,
        .call = {.to = NO_CALLEE},
    };
    profile->evidence = EVIDENCE_COSTED_ARCS;
    struct error *cut = NULL;
    while (!cut && lines_next_content(&reader.lines)) {
        cut = read_line(&reader, input);
        if (cut && (reader.lines.terminated || !profile->samples.rows.count))
            return cut;
    }
    if (!profile->metrics.count)
        return error_at_line(&reader.lines, "the file ends without an \"events:\" line");
    if (!cut && reader.call.to != NO_CALLEE)
        cut = error_at_line(&reader.lines, "the file ends inside a call");
    if (!cut && reader.promises_totals && !reader.has_totals)
        cut = error_at_line(&reader.lines, "the file ends without its totals");
    for (size_t i = 0; i < profile->metrics.count; i++)
        reader.summary[i] *= reader.scales[i];
    if (cut)
        input_warn_truncated(input, cut);
    else
        callgrind_reconcile(input, profile, reader.summary);
    if (reader.undefined_names)
        warnings_add(input->warnings, WARN_SKIPPED_LINES,
                     "%s: %zu line%s a name by a number that is never defined, first line %zu; the "
                     "costs are kept without that name",
                     input->name, reader.undefined_names,
                     reader.undefined_names == 1 ? " uses" : "s use", reader.first_undefined_line);
    lines_warn_skipped(&reader.lines, input->name, input->warnings);
    mark_program(profile, reader.program);
    settle_local_functions(profile);
    infer_profile_kind(profile);
    return NULL;
}

const struct format callgrind_format = {"callgrind", "callgrind, cachegrind or Xdebug",
                                        recognize_callgrind, read_callgrind, .is_text = true};
