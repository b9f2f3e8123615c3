/* Writes profile.proto, with names, so that the reader needs no program. */
#include <inttypes.h>
#include <math.h>

#include "analysis/view/snapshot.h"
#include "base/files.h"
#include "export/losses.h"
#include "export/proto_calls.h"
#include "export/proto_time.h"
#include "export/protobuf.h"
#include "export/writer.h"

/* The locations of one module whose offsets count from the same place. */
struct written_mapping {
    uint32_t id;              /* 0 if there are none */
    uint64_t bias, low, high; /* the offsets it covers, and what makes an address of one */
    bool lacks_names;
};

enum { SPACE_COUNT = ADDRESS_UNMAPPED + 1 };

/* A Function message. It describes the lines that use it, so a function can have several. */
struct function_entry {
    uint32_t function;
    const char *file;
    uint32_t start_line;
};

struct proto_output {
    const struct profile *profile;
    bool keep_clones;
    struct buffer *out;
    struct buffer message, inner;
    struct string_pool strings;
    struct map string_ids; /* by address, so that a path that many frames share is hashed once */
    struct written_mapping *mappings; /* modules x spaces */
    ARRAY(struct function_entry) entries;
    struct map declarations; /* numbers each pair of a file and a start line */
    struct map entry_ids;
};

static void writer_deinit(struct proto_output *writer)
{
    buffer_deinit(&writer->message);
    buffer_deinit(&writer->inner);
    string_pool_deinit(&writer->strings);
    map_deinit(&writer->string_ids);
    free(writer->mappings);
    free(writer->entries.items);
    map_deinit(&writer->declarations);
    map_deinit(&writer->entry_ids);
}

/* `string` must outlive the writer. */
static uint32_t string_index(struct proto_output *writer, const char *string)
{
    if (!string)
        return 0;
    uint32_t *id = map_slot(&writer->string_ids, (uintptr_t)string);
    if (*id == NO_ID)
        *id = string_pool_id(&writer->strings, text_of(string));
    return *id;
}

static void put_string(struct proto_output *writer, struct buffer *out, uint32_t field,
                       const char *string)
{
    put_number(out, field, string_index(writer, string));
}

static void put_value_type(struct proto_output *writer, uint32_t field, struct metric metric)
{
    const char *counted = metric.count_unit ? metric.count_unit : "count";
    const char *units[] = {
        [UNIT_COUNT] = counted, [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"};
    put_string(writer, &writer->message, VALUE_TYPE, metric.name);
    put_string(writer, &writer->message, VALUE_UNIT, units[metric.unit]);
    put_message(writer->out, field, &writer->message);
}

/* Go's pprof adds only profiles with equal period types, so these are the ones Go writes. */
static struct metric period_type(const struct profile *profile)
{
    if (profile->period_name)
        return (struct metric){profile->period_name, profile->period_unit,
                               profile->period_count_unit};
    if (profile->period_unit == UNIT_BYTES || profile->kind == PROFILE_HEAP)
        return (struct metric){.name = "space", .unit = UNIT_BYTES};
    array_each (metric, &profile->metrics)
        if (metric->unit == profile->period_unit)
            return *metric;
    return (struct metric){.name = "period", .unit = profile->period_unit};
}

static void write_heading(struct proto_output *writer)
{
    const struct profile *profile = writer->profile;
    struct buffer *out = writer->out;
    array_each (metric, &profile->metrics)
        put_value_type(writer, PROTO_SAMPLE_TYPE, *metric);
    put_string(writer, out, PROTO_DEFAULT_TYPE,
               profile->metrics.items[profile->default_metric].name);
    put_value_type(writer, PROTO_PERIOD_TYPE, period_type(profile));
    put_number(out, PROTO_PERIOD,
               profile->period > 0 && profile->period < 0x1p63 ? (uint64_t)round(profile->period)
                                                               : 0);
    put_number(out, PROTO_TIME, (uint64_t)profile->start_time);
    put_number(out, PROTO_DURATION, (uint64_t)profile->duration);
    put_string(writer, out, PROTO_DROP_FRAMES, profile->drop_frames);
    put_string(writer, out, PROTO_KEEP_FRAMES, profile->keep_frames);
    put_string(writer, out, PROTO_DOC_URL, profile->documentation_url);
    put_string(writer, out, PROTO_COMMENT, profile->estimated_stacks ? ESTIMATED_COMMENT : NULL);
    array_each (comment, &profile->comments)
        put_string(writer, out, PROTO_COMMENT, *comment);
    array_each (caveat, &profile->caveats) {
        put_string(writer, &writer->message, CAVEAT_CODE, warning_code_name(caveat->code));
        put_string(writer, &writer->message, CAVEAT_MESSAGE, caveat->message);
        put_message(out, PROTO_CAVEAT, &writer->message);
    }
}

static void write_sample(struct proto_output *writer, size_t row)
{
    const struct profile *profile = writer->profile;
    struct buffer *inner = &writer->inner;
    struct ids stack = samples_stack(&profile->samples, row);
    for (size_t i = 0; i < stack.count; i++)
        put_varint(inner, stack.items[i] + 1);
    put_message(&writer->message, SAMPLE_LOCATION, inner);
    for (size_t i = 0; i < profile->metrics.count; i++)
        put_varint(inner, (uint64_t)(int64_t)samples_values(&profile->samples, row)[i]);
    put_message(&writer->message, SAMPLE_VALUE, inner);

    struct ids labels =
        sequences_get(&profile->label_sets, profile->samples.rows.items[row].labels);
    for (size_t i = 0; i < labels.count; i++) {
        const struct label *label = &profile->labels.items[labels.items[i]];
        put_string(writer, inner, LABEL_KEY, label->key);
        put_string(writer, inner, LABEL_TEXT, label->text);
        put_number(inner, LABEL_NUMBER, (uint64_t)label->number);
        put_string(writer, inner, LABEL_UNIT, label->unit);
        put_message(&writer->message, SAMPLE_LABEL, inner);
    }
    put_message(writer->out, PROTO_SAMPLE, &writer->message);
}

/* Such a location is written without a name, so that whoever has the program can give it one. */
static bool is_only_an_address(const struct profile *profile, const struct location *location)
{
    const struct function *function =
        &profile->functions.items[profile->frames.items[location->first_frame].function];
    if (!function->is_unknown || location->frame_count > 1 || location->address.module == NO_ID ||
        location->address.space == ADDRESS_NONE)
        return false;
    AUTO_FREE char *name =
        string_format("%s+0x%" PRIx64, profile->modules.items[location->address.module].name,
                      location->address.offset);
    return strcmp(name, function->name) == 0;
}

static struct written_mapping *mapping_of(const struct proto_output *writer, struct address address)
{
    size_t space = address.space == ADDRESS_NONE ? ADDRESS_FILE_OFFSET : address.space;
    return &writer->mappings[address.module * (size_t)SPACE_COUNT + space];
}

static void write_mapping(struct proto_output *writer, const struct module *module, size_t space,
                          const struct written_mapping *mapping)
{
    static const uint8_t space_flags[SPACE_COUNT] = {[ADDRESS_LOAD_RELATIVE] = FLAG_LOAD_RELATIVE,
                                                     [ADDRESS_LINK_TIME] = FLAG_LINK_TIME,
                                                     [ADDRESS_UNMAPPED] = FLAG_UNMAPPED};
    struct buffer *message = &writer->message;
    put_number(message, MAPPING_ID, mapping->id);
    put_number(message, MAPPING_START, mapping->bias + mapping->low);
    put_number(message, MAPPING_LIMIT, mapping->bias + mapping->high);
    put_number(message, MAPPING_OFFSET, mapping->low);
    put_string(writer, message, MAPPING_FILE, module->path);
    put_string(writer, message, MAPPING_BUILD_ID, module->build_id);
    for (uint32_t field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
        put_number(message, field, !mapping->lacks_names);
    put_number(message, MAPPING_FLAGS,
               FLAG_PRIVATE | (module->is_main ? FLAG_MAIN : 0) | space_flags[space]);
    if (!module->path || strcmp(module->name, path_base(module->path)) != 0)
        put_string(writer, message, MAPPING_NAME, module->name);
    put_message(writer->out, PROTO_MAPPING, message);
}

static void write_mappings(struct proto_output *writer)
{
    const struct profile *profile = writer->profile;
    writer->mappings =
        allocate_zeroed(profile->modules.count * SPACE_COUNT, sizeof(struct written_mapping));
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.items[id];
        uint64_t bias = module->map_start - module->map_offset;
        if (module->map_end)
            *mapping_of(writer, (struct address){.module = id}) =
                (struct written_mapping){.id = module->is_main,
                                         .bias = bias,
                                         .low = module->map_offset,
                                         .high = module->map_end - bias};
    }
    array_each (location, &profile->locations) {
        if (location->address.module == NO_ID)
            continue;
        struct written_mapping *mapping = mapping_of(writer, location->address);
        mapping->id = 1;
        mapping->lacks_names |= is_only_an_address(profile, location);
        if (location->address.space != ADDRESS_NONE) {
            mapping->low = MIN(mapping->low, location->address.offset);
            mapping->high = MAX(mapping->high, location->address.offset + 1);
        }
    }
    uint32_t count = 0;
    for (size_t i = 0; i < profile->modules.count * SPACE_COUNT; i++) {
        if (!writer->mappings[i].id)
            continue;
        writer->mappings[i].id = ++count;
        write_mapping(writer, &profile->modules.items[i / SPACE_COUNT], i % SPACE_COUNT,
                      &writer->mappings[i]);
    }
}

static uint32_t entry_id(struct proto_output *writer, struct function_entry entry)
{
    uint32_t *declaration = map_slot(&writer->declarations,
                                     map_pair(string_index(writer, entry.file), entry.start_line));
    *declaration = MIN(*declaration, (uint32_t)writer->declarations.count);
    uint32_t *id = map_slot(&writer->entry_ids, map_pair(entry.function, *declaration));
    if (*id == NO_ID) {
        array_push(&writer->entries, entry);
        *id = (uint32_t)writer->entries.count;
    }
    return *id;
}

static void write_location(struct proto_output *writer, uint32_t id)
{
    const struct profile *profile = writer->profile;
    const struct location *location = &profile->locations.items[id];
    struct written_mapping mapping = location->address.module == NO_ID
                                         ? (struct written_mapping){0}
                                         : *mapping_of(writer, location->address);
    put_number(&writer->message, LOCATION_ID, id + 1);
    put_number(&writer->message, LOCATION_MAPPING, mapping.id);
    if (location->address.space != ADDRESS_NONE)
        put_number(&writer->message, LOCATION_ADDRESS, mapping.bias + location->address.offset);
    uint32_t count = is_only_an_address(profile, location) ? 0 : location->frame_count;
    for (uint32_t i = 0; i < count; i++) {
        const struct frame *frame = &profile->frames.items[location->first_frame + i];
        struct function_entry entry = {frame->function, frame_file(profile, frame),
                                       frame->start_line};
        if (!entry.start_line)
            entry.start_line = profile->functions.items[frame->function].start_line;
        put_number(&writer->inner, LINE_FUNCTION, entry_id(writer, entry));
        put_number(&writer->inner, LINE_NUMBER, frame->line);
        put_number(&writer->inner, LINE_COLUMN, frame->column);
        put_message(&writer->message, LOCATION_LINE, &writer->inner);
    }
    put_number(&writer->message, LOCATION_IS_FOLDED, location_host(profile, id)->is_folded);
    put_message(writer->out, PROTO_LOCATION, &writer->message);
}

static void write_function(struct proto_output *writer, uint32_t id, struct function_entry entry)
{
    const struct function *function = &writer->profile->functions.items[entry.function];
    const struct function *origin = &writer->profile->functions.items[function->origin];
    struct buffer *message = &writer->message;
    put_number(message, FUNCTION_ID, id);
    put_string(writer, message, FUNCTION_NAME, writer->keep_clones ? function->name : origin->name);
    put_string(writer, message, FUNCTION_SYSTEM_NAME, function->linkage_name);
    put_string(writer, message, FUNCTION_FILE, entry.file);
    put_number(message, FUNCTION_START_LINE, entry.start_line);
    put_number(message, FUNCTION_FLAGS,
               FLAG_PRIVATE | (function->is_local ? FLAG_LOCAL : 0) |
                   (function->is_unknown ? FLAG_UNKNOWN : 0) |
                   (function->is_reentry ? FLAG_REENTRY : 0));
    put_string(writer, message, FUNCTION_MODULE, function->module);
    put_string(writer, message, FUNCTION_DECLARED_FILE, function->file);
    if (origin != function) {
        put_string(writer, message, FUNCTION_CLONE_NAME, function->name);
        put_number(message, FUNCTION_ORIGIN,
                   entry_id(writer, (struct function_entry){function->origin, origin->file,
                                                            origin->start_line}));
    }
    put_message(writer->out, PROTO_FUNCTION, message);
}

static struct error *export_proto(const struct export_job *job, struct buffer *out)
{
    AUTO(profile_release) struct profile *profile = NULL;
    TRY(snapshot_create(job->slice, SNAPSHOT_STACKS, &profile));
    bool rounded = samples_round(&profile->samples);
    array_each (value, &profile->samples.values)
        if (!(fabs(*value) < 0x1p63))
            return error_create("the value %g does not fit the 64 bits that profile.proto has",
                                *value);
    if (profile->comments.count == MAX_COMMENTS)
        warnings_note(job->warnings, "the comments reach the limit of %d; any others are left out",
                      MAX_COMMENTS);
    if (profile->origin_count > 1 && profile->timeline.events.count)
        warnings_note(job->warnings,
                      "the times of the %zu runs are laid over each other, each from its own start",
                      profile->origin_count);
    AUTO(buffer_deinit) struct buffer calls = {0};
    if (write_proto_calls(job->slice, profile, &calls))
        warnings_note(job->warnings, "hotarc reads the calls back as they were; other tools get "
                                     "stacks that are estimates, and no call counts");
    else
        note_losses(job, profile, "pprof", LOSS_CALL_COUNTS | (rounded ? LOSS_FRACTIONS : 0));

    AUTO(writer_deinit)
    struct proto_output writer = {
        .profile = profile, .keep_clones = job->slice->view->options.keep_clones, .out = out};
    string_index(&writer, "");
    write_heading(&writer);
    for (size_t row = 0; row < profile->samples.rows.count; row++)
        write_sample(&writer, row);
    write_mappings(&writer);
    for (uint32_t id = 0; id < profile->locations.count; id++)
        write_location(&writer, id);
    for (uint32_t i = 0; i < writer.entries.count; i++)
        write_function(&writer, i + 1, writer.entries.items[i]);
    write_proto_timeline(profile, out);
    buffer_add(out, calls.data, calls.size);
    if (!job->slice->view->filtered) /* it is of the whole heap */
        write_proto_heap_history(&profile->heap, out);
    array_each (string, &writer.strings.strings)
        put_bytes(out, PROTO_STRING, *string);
    return NULL;
}

const struct writer pprof_writer = {
    "pprof", export_proto, {"*.pb", "*.pprof"}, .is_binary = true, .is_gzipped = true};
