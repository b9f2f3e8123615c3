/* The text of `perf script`: a heading for each sample, then its frames, leaf first. */
#include <inttypes.h>

#include "formats/mapping.h"
#include "formats/named.h"
#include "formats/perf/metrics.h"
#include "formats/perf/script_line.h"
#include "model/threads.h"

struct pending_frame {
    struct script_frame parsed;
    struct text file;
    uint32_t line;
};

struct script_reader {
    struct profile *profile;
    struct string_pool event_names;
    ARRAY(struct perf_columns) columns; /* by event name */
    struct string_pool threads;
    id_array labels_of_thread;
    double lost, kept; /* samples */
    struct lines lines;
    bool is_timed; /* then a line without a time is not a heading */

    /* The sample being read. */
    bool in_sample;
    bool expects_chain;
    struct script_heading heading;
    struct text heading_line;
    size_t heading_number;
    ARRAY(struct pending_frame) pending;
    ARRAY(struct frame) frames;
    id_array stack;
};

static void reader_deinit(struct script_reader *reader)
{
    string_pool_deinit(&reader->event_names);
    string_pool_deinit(&reader->threads);
    free(reader->columns.items);
    free(reader->labels_of_thread.items);
    free(reader->pending.items);
    free(reader->frames.items);
    free(reader->stack.items);
}

static uint32_t add_object(struct profile *profile, struct text path)
{
    if (!path.length)
        return NO_ID;
    struct module module = {0};
    module_set_mapped_path(&module, profile, path);
    return profile_add_module(profile, module);
}

/* One address: the calls that perf says were inlined there, and then their host. */
static uint32_t add_location(struct script_reader *reader, const struct pending_frame *levels,
                             size_t count)
{
    struct profile *profile = reader->profile;
    struct address address = {levels->parsed.address,
                              add_object(profile, levels[count - 1].parsed.object), ADDRESS_NONE,
                              ROLE_INSTRUCTION};
    const char *module =
        address.module == NO_ID ? NULL : profile->modules.items[address.module].name;
    reader->frames.count = 0;
    for (const struct pending_frame *level = levels; level < levels + count; level++) {
        struct frame frame = {.line = level->line, .file = profile_text(profile, level->file)};
        struct function function = {.name = profile_text(profile, level->parsed.symbol),
                                    .module = module,
                                    .file = frame.file};
        if (!function.name) {
            AUTO_FREE char *name =
                string_format("%s+0x%" PRIx64, module ? module : "[unmapped]", address.offset);
            function.name = profile_string(profile, name);
            function.is_unknown = true;
        }
        frame.function = profile_add_function(profile, function);
        array_push(&reader->frames, frame);
    }
    return profile_add_named_location(profile, address, reader->frames.items, reader->frames.count);
}

static uint32_t thread_labels(struct script_reader *reader)
{
    const struct script_heading *heading = &reader->heading;
    AUTO_FREE char *key = string_format("%" PRId64 " %" PRId64 " %.*s", heading->pid, heading->tid,
                                        TEXT_ARGS(heading->command));
    uint32_t id = string_pool_id(&reader->threads, text_of(key));
    if (id == reader->labels_of_thread.count)
        array_push(&reader->labels_of_thread,
                   profile_add_thread(reader->profile, NULL, heading->pid,
                                      profile_text(reader->profile, heading->command),
                                      heading->tid));
    return reader->labels_of_thread.items[id];
}

static struct error *finish_sample(struct script_reader *reader)
{
    if (!reader->in_sample)
        return NULL;
    reader->in_sample = reader->expects_chain = false;
    const struct script_heading *heading = &reader->heading;
    if (!heading->has_time && !reader->pending.count) { /* it only looked like a heading */
        struct lines current = reader->lines;
        reader->lines.line = reader->heading_line;
        reader->lines.number = reader->heading_number;
        lines_skip(&reader->lines);
        reader->lines.line = current.line;
        reader->lines.number = current.number;
        return NULL;
    }
    struct text name = heading->event.length ? heading->event : text_of("period");
    uint32_t event = string_pool_id(&reader->event_names, name);
    if (event == MAX_PERF_EVENTS)
        return error_create("it has more than the limit of %d events", MAX_PERF_EVENTS);
    if (event == reader->columns.count)
        array_push(&reader->columns, perf_add_event(reader->profile, name, heading->has_period));

    const struct pending_frame *levels = reader->pending.items;
    reader->stack.count = 0;
    for (size_t first = 0, end = 1; first < reader->pending.count; end++) {
        if (end < reader->pending.count && levels[end - 1].parsed.inlined &&
            levels[end].parsed.address == levels[first].parsed.address)
            continue;
        array_push(&reader->stack, add_location(reader, levels + first, end - first));
        first = end;
    }
    reader->pending.count = 0;
    reader->kept++;
    perf_add_sample(reader->profile, reader->columns.items[event], IDS_OF(&reader->stack),
                    thread_labels(reader), heading->has_period ? heading->period : 1);
    return NULL;
}

static void begin_sample(struct script_reader *reader, const struct script_heading *heading)
{
    if (text_starts_with(heading->event, "PERF_RECORD_")) {
        struct text rest = heading->rest;
        uint64_t lost;
        if (text_starts_with(heading->event, "PERF_RECORD_LOST") && text_take(&rest, "lost") &&
            text_take_u64(&rest, &lost))
            reader->lost += (double)lost;
        return;
    }
    reader->heading = *heading;
    reader->heading_line = reader->lines.line;
    reader->heading_number = reader->lines.number;
    reader->is_timed |= heading->has_time;
    reader->in_sample = reader->expects_chain = true;
    struct pending_frame only = {0};
    if (heading->rest.length && parse_script_frame(heading->rest, &only.parsed) &&
        !text_find(heading->rest, "=0x"))
        array_push(&reader->pending, only);
}

/* With -F +srcline: FILE:LINE, or OBJECT[ADDRESS] where there is none. */
static bool read_source_line(struct script_reader *reader, struct text line)
{
    if (!reader->pending.count || !is_blank(line.data[0]))
        return false;
    line = text_trim(line);
    struct pending_frame *frame = &array_last(&reader->pending);
    if (text_ends_with(line, " (inlined)")) {
        line.length -= strlen(" (inlined)");
        frame->parsed.inlined = true;
    }
    if (!take_line_number(&line, &frame->line))
        return text_ends_with(line, "]");
    if (frame->line)
        frame->file = line;
    return true;
}

static bool is_chain_frame(struct text line, const struct script_heading *as_heading,
                           struct script_frame *frame)
{
    return is_blank(line.data[0]) && !as_heading->has_time &&
           (line.data[0] == '\t' || !as_heading->event.length) && parse_script_frame(line, frame);
}

static struct error *read_line(struct script_reader *reader)
{
    struct text line = reader->lines.line;
    struct text content = text_trim(line);
    if (!content.length) {
        reader->expects_chain &= !reader->pending.count;
        return NULL;
    }
    if (content.data[0] == '#')
        return NULL;
    struct script_heading heading = {0};
    struct pending_frame frame = {0};
    bool is_heading = parse_script_heading(line, &heading);
    if (is_chain_frame(line, &heading, &frame.parsed)) {
        bool has_headings = reader->heading.command.length || reader->heading.has_time ||
                            reader->heading.event.length || reader->heading.tid > 0;
        if (!reader->expects_chain && !(has_headings && reader->in_sample)) {
            TRY(finish_sample(reader));
            begin_sample(reader,
                         &(struct script_heading){
                             .command = text_of(""), .event = text_of(""), .pid = -1, .tid = -1});
        }
        array_push(&reader->pending, frame);
    } else if (is_heading &&
               (heading.has_time || (!reader->is_timed && !read_source_line(reader, line)))) {
        TRY(finish_sample(reader));
        begin_sample(reader, &heading);
    } else if (!read_source_line(reader, line)) {
        lines_skip(&reader->lines);
    }
    return NULL;
}

/* A last line may have lost only its line end, but then it still closes its object's name. */
static bool is_cut_line(const struct script_reader *reader)
{
    struct text content = text_trim(reader->lines.line);
    return !reader->lines.terminated && reader->profile->modules.count && content.length &&
           content.data[0] != '#' && !text_ends_with(content, ")");
}

static bool recognize_perf_script(const struct input *input)
{
    enum { LINES_TO_TRY = 50 };
    struct lines lines = lines_of(input_text(input));
    for (size_t tried = 0; tried < LINES_TO_TRY && lines_next(&lines);) {
        struct text content = text_trim(lines.line);
        if (!content.length || content.data[0] == '#')
            continue;
        if (memchr(content.data, 0, content.length))
            return false;
        struct script_heading heading;
        struct script_frame frame;
        parse_script_heading(lines.line, &heading);
        if (heading.has_time && heading.event.length && heading.tid >= 0)
            return true;
        if ((heading.has_time || heading.event.length) && heading.rest.length &&
            parse_script_frame(heading.rest, &frame) && frame.object.length)
            return true;
        if (is_chain_frame(lines.line, &heading, &frame) &&
            (frame.object.length ||
             (lines.line.data[0] == '\t' && content.data - lines.line.data > 1)))
            return true;
        tried++;
    }
    return false;
}

static struct error *read_perf_script(const struct input *input, struct profile *profile)
{
    AUTO(reader_deinit)
    struct script_reader reader = {.profile = profile, .lines = lines_of(input_text(input))};
    while (lines_next(&reader.lines)) {
        if (!is_cut_line(&reader)) {
            TRY(read_line(&reader));
            continue;
        }
        input_warn_truncated(input, error_at_line(&reader.lines, "the text ends inside a sample"));
        if (text_starts_with(reader.lines.line, "\t")) /* the last sample lacks its outer frames */
            reader.in_sample = false;
    }
    TRY(finish_sample(&reader));
    if (!profile->metrics.count)
        return error_at_line(&reader.lines, "the text ends without any sample");
    perf_prefer_cpu_event(profile, reader.event_names.strings.items[0]);
    lines_warn_skipped(&reader.lines, input->name, input->warnings);
    perf_warn_lost(input, reader.lost, reader.kept);
    return NULL;
}

const struct format perf_script_format = {"perf-script", "output of perf script",
                                          recognize_perf_script, read_perf_script,
                                          TRAIT_STRAY_CALLERS | TRAIT_UNPLACED_ADDRESSES};
