#include "formats/gperftools/contention.h"

#include "formats/map_line.h"
#include "model/units.h"

/* The Perl tools' guess for a file that does not say. */
#define ASSUMED_CYCLES_PER_SECOND 2.8e9

struct contention_reader {
    id_array stack; /* first, for AUTO_FREE */
    const struct input *input;
    struct memory_map *map;
    double period;
    double ticks_per_second; /* 0 until known */
    double discarded;
    struct text unknown_setting; /* the first */
};

static struct error *read_setting(struct contention_reader *reader, struct lines *lines)
{
    struct text value = lines->line;
    struct text key = text_trim(text_take_until(&value, '='));
    value = text_trim(value);
    if (text_is(key, "resolution")) {
        const struct unit_name *unit = unit_named(value);
        if (!unit || unit->unit != UNIT_NANOSECONDS)
            return error_at_line(lines, "'%.*s' is not a unit of time", TEXT_ARGS(value));
        reader->ticks_per_second = 1e9 / unit->size;
        return NULL;
    }
    uint64_t number;
    if (!text_take_u64(&value, &number)) {
        if (!text_is(key, "format"))
            lines_skip(lines);
    } else if (text_is(key, "cycles/second")) {
        reader->ticks_per_second = (double)number;
    } else if (text_is(key, "sampling period")) {
        reader->period = (double)MAX(number, 1);
    } else if (text_is(key, "ms since reset")) {
        reader->map->profile->duration = (int64_t)MIN(number, INT64_MAX / 1000000) * 1000000;
    } else if (text_is(key, "discarded samples")) {
        reader->discarded += (double)number;
    } else if (!reader->unknown_setting.length) {
        reader->unknown_setting = key;
    }
    return NULL;
}

static bool read_record(struct contention_reader *reader, struct lines *lines)
{
    struct text text = lines->line;
    uint64_t ticks;
    uint64_t count = 1;
    if (!text_take_u64(&text, &ticks))
        return false;
    text_take_u64(&text, &count);
    if (!stack_text_read_stack(reader->map, text, lines, &reader->stack))
        return false;
    if (reader->ticks_per_second == 0) {
        reader->ticks_per_second = ASSUMED_CYCLES_PER_SECOND;
        warnings_add(reader->input->warnings, WARN_RATE_UNKNOWN,
                     "%s: no cycles/second is recorded, so delays assume 2.8 GHz; shares are still "
                     "right",
                     reader->input->name);
    }
    double values[] = {(double)count * reader->period,
                       (double)ticks * reader->period / (reader->ticks_per_second / 1e9)};
    profile_add_sample(reader->map->profile, IDS_OF(&reader->stack), NO_LABELS, values);
    return true;
}

struct error *contention_read_records(const struct input *input, struct memory_map *map,
                                      struct lines *lines)
{
    struct profile *profile = map->profile;
    profile->kind = PROFILE_CONTENTION;
    profile_add_metric(profile, "contentions", UNIT_COUNT);
    profile->default_metric = profile_add_metric(profile, "delay", UNIT_NANOSECONDS);

    AUTO_FREE struct contention_reader reader = {.input = input, .map = map, .period = 1};
    while (lines_next_content(lines)) {
        if (read_record(&reader, lines) || text_starts_with(lines->line, "slow release"))
            continue;
        if (text_find(lines->line, "="))
            TRY(read_setting(&reader, lines));
        else
            stack_text_reject(input, lines);
    }
    if (reader.discarded > 0)
        warnings_add(input->warnings, WARN_LOST_SAMPLES,
                     "%s: the profiler discarded %.0f samples, so delays are understated; record "
                     "with a longer sampling period",
                     input->name, reader.discarded);
    if (reader.unknown_setting.length)
        warnings_note(input->warnings, "%s: ignoring unknown settings, first '%.*s'", input->name,
                      TEXT_ARGS(reader.unknown_setting));
    lines_warn_skipped(lines, input->name, input->warnings);
    return NULL;
}

static bool recognize_contention(const struct input *input)
{
    struct text header = stack_text_header(input);
    return text_take(&header, "---") &&
           (text_take(&header, "contention") || text_take(&header, "mutex:") ||
            text_take(&header, "Stacks:"));
}

/* Old files have no heading between the records and the map. */
static void read_unmarked_map(const struct input *input, struct memory_map *map,
                              struct lines *records)
{
    struct map_line line;
    for (struct lines before = *records, ahead = before; lines_next_content(&ahead);
         before = ahead) {
        if (text_starts_with(ahead.line, "build=") || map_line_parse(ahead.line, &line)) {
            records->rest = text_between(records->rest.data, before.rest.data);
            stack_text_read_map(input, map, &before);
            return;
        }
    }
}

static struct error *read_contention(const struct input *input, struct profile *profile)
{
    AUTO(memory_map_deinit) struct memory_map map = {.profile = profile};
    struct lines lines;
    if (!stack_text_begin(input, &map, &lines))
        read_unmarked_map(input, &map, &lines);
    TRY(contention_read_records(input, &map, &lines));
    bool needs_map = false;
    array_each (location, &profile->locations)
        needs_map |= location->address.space == ADDRESS_UNMAPPED;
    if (needs_map && !map.mappings.count)
        input_warn_truncated(input, error_at_line(&lines, "the file ends before its memory map"));
    return NULL;
}

const struct format contention_format = {"contention", "gperftools or Go text contention profile",
                                         recognize_contention, read_contention};
