/* profile.proto, the format of Go's pprof: its heading and samples. */
#include "formats/named.h"
#include "formats/proto/calls.h"
#include "formats/proto/events.h"
#include "formats/proto/heap_history.h"
#include "formats/proto/tables.h"
#include "model/sample_feed.h"
#include "model/units.h"

struct proto_reader {
    struct proto_tables tables;
    struct scalars heading;
    struct message period_type, timeline, calls, heap_history;
    message_array sample_types, caveats;
    u64_array comments;
    size_t sample_count;
    double scales[MAX_METRICS];
    struct sample_feed feed;
    id_array rows; /* of each sample, if there is a timeline */

    /* The sample being read. */
    u64_array locations, values;
    id_array stack, labels;
};

static void reader_deinit(struct proto_reader *reader)
{
    sample_feed_finish(&reader->feed);
    proto_tables_deinit(&reader->tables);
    free(reader->sample_types.items);
    free(reader->comments.items);
    free(reader->caveats.items);
    free(reader->rows.items);
    free(reader->locations.items);
    free(reader->values.items);
    free(reader->stack.items);
    free(reader->labels.items);
}

static bool holds_message(uint32_t number)
{
    return number <= PROTO_FUNCTION || number == PROTO_PERIOD_TYPE;
}

static bool has_right_type(const struct field *field)
{
    if (field->number >= PROTO_COMMENT)
        return true;
    bool is_delimited = holds_message(field->number) || field->number == PROTO_STRING;
    return field->type == (is_delimited ? WIRE_BYTES : WIRE_VARINT);
}

/* Text can parse as fields by chance, but not as ones with the low numbers of this schema. */
static bool is_plausible(struct message in)
{
    struct field field;
    if (!message_next(&in, &field) || field.number > LOCATION_ADDRESS)
        return false;
    while (message_next(&in, &field))
        continue;
    return !in.failed;
}

/* There is no magic number. Only the start is tried, so that a cut file is still known. */
static bool recognize_proto(const struct input *input)
{
    enum { FIELDS_TRIED = 16 };
    struct message in = message_of(input->bytes);
    bool convinced = false;
    struct field field;
    for (size_t i = 0; i < FIELDS_TRIED && !convinced && message_next(&in, &field); i++) {
        if (!has_right_type(&field))
            return false;
        convinced = holds_message(field.number)
                        ? is_plausible(field.contents)
                        : field.number == PROTO_STRING && !message_left(&field.contents);
    }
    return convinced;
}

static message_array *list_for(struct proto_reader *reader, uint32_t number)
{
    switch (number) {
    case PROTO_SAMPLE_TYPE:
        return &reader->sample_types;
    case PROTO_CAVEAT:
        return &reader->caveats;
    case PROTO_MAPPING:
        return &reader->tables.mapping_fields;
    case PROTO_LOCATION:
        return &reader->tables.location_fields;
    case PROTO_FUNCTION:
        return &reader->tables.function_fields;
    case PROTO_STRING:
        return &reader->tables.string_fields;
    default:
        return NULL;
    }
}

static const char second_profile[] = "a second profile";
static const char is_joined[] = "is joined to the first; give each as a file of its own";

/* Finds everything but the samples, which can be read only once all that is known. */
static struct error *survey(struct proto_reader *reader, const struct input *input)
{

    struct message in = message_of(input->bytes);
    struct message start = in;

    for (struct field field; message_next(&in, &field); start = in) {
        message_array *list = list_for(reader, field.number);
        if (!has_right_type(&field))
            return proto_error(&reader->tables, start, "a field",
                               "has the wrong type for profile.proto");
        TRY(budget_spend(0));
        if (list)
            array_push(list, field.contents);
        else if (field.number == PROTO_SAMPLE)
            reader->sample_count++;
        else if (field.number == PROTO_TIMELINE && !input->options.skips_times)
            reader->timeline = field.contents;
        else if (field.number == PROTO_CALLS)
            reader->calls = field.contents;
        else if (field.number == PROTO_HEAP_HISTORY)
            reader->heap_history = field.contents;
        else if (field.number == PROTO_PERIOD_TYPE)
            reader->period_type = field.contents;
        else if (field.number == PROTO_COMMENT && !field_append_numbers(&field, &reader->comments))
            return proto_error(&reader->tables, start, "the list of comments", "is malformed");
        else if (field.number == PROTO_TIME && reader->heading.standard[PROTO_TIME])
            return proto_error(&reader->tables, start, second_profile, is_joined);
        else if (field.number < COUNT_OF(reader->heading.standard))
            reader->heading.standard[field.number] = field.value;
    }
    if (in.failed)
        return proto_error(&reader->tables, start, "the profile.proto",
                           "is cut short or damaged here");
    const message_array *strings = &reader->tables.string_fields;
    if (!strings->count)
        return proto_error(&reader->tables, in, "the profile.proto",
                           "ends without its table of strings");
    if (message_left(&strings->items[0]))
        return proto_error(&reader->tables, strings->items[0], "the first string", "is not empty");
    return NULL;
}

static struct error *read_metrics(struct proto_reader *reader)
{
    struct proto_tables *tables = &reader->tables;
    struct profile *profile = tables->profile;
    if (!reader->sample_types.count)
        return error_at_byte(0, "the profile.proto has no sample types");
    if (reader->sample_types.count > MAX_METRICS)
        return error_at_byte(0, "there are more sample types than the limit of %d", MAX_METRICS);
    array_each (in, &reader->sample_types) {
        struct scalars fields;
        TRY(proto_scalars(tables, *in, "a sample type", &fields));
        const char *name = proto_string(tables, scalar(&fields, VALUE_TYPE));
        const char *unit = proto_string(tables, scalar(&fields, VALUE_UNIT));
        TRY(proto_check_strings(tables, *in, "a sample type"));
        size_t column = profile->metrics.count;
        reader->scales[column] = add_named_metric(profile, name ? name : "samples", unit);
    }
    const char *chosen = proto_string(tables, scalar(&reader->heading, PROTO_DEFAULT_TYPE));
    uint32_t metric = chosen ? profile_find_metric(profile, chosen) : NO_ID;
    profile->default_metric = metric == NO_ID ? (uint32_t)profile->metrics.count - 1 : metric;
    infer_profile_kind(profile);
    return NULL;
}

static struct error *read_caveats(struct proto_reader *reader)
{
    struct proto_tables *tables = &reader->tables;
    array_each (in, &reader->caveats) {
        struct scalars fields;
        TRY(proto_scalars(tables, *in, "a warning", &fields));
        const char *name = proto_string(tables, scalar(&fields, CAVEAT_CODE));
        const char *message = proto_string(tables, scalar(&fields, CAVEAT_MESSAGE));
        for (enum warning_code code = NOTE + 1; name && message && code < WARNING_CODE_COUNT;
             code++)
            if (strcmp(name, warning_code_name(code)) == 0)
                profile_add_caveat(tables->profile, (struct warning){code, message});
    }
    return NULL;
}

static struct error *read_heading(struct proto_reader *reader, struct message file)
{
    struct proto_tables *tables = &reader->tables;
    struct profile *profile = tables->profile;
    const struct scalars *heading = &reader->heading;
    TRY(read_metrics(reader));
    TRY(read_caveats(reader));
    TRY(proto_read_heap_history(tables, reader->heap_history));

    struct scalars period_type;
    TRY(proto_scalars(tables, reader->period_type, "the period type", &period_type));
    const char *unit_name = proto_string(tables, scalar(&period_type, VALUE_UNIT));
    const struct unit_name *unit = unit_name ? unit_named(text_of(unit_name)) : NULL;
    profile->period =
        (double)MAX((int64_t)scalar(heading, PROTO_PERIOD), 0) * (unit ? unit->size : 1);
    profile->period_unit = unit ? unit->unit : UNIT_COUNT;
    profile->period_name = proto_string(tables, scalar(&period_type, VALUE_TYPE));
    profile->period_count_unit = unit ? NULL : unit_name;
    profile->documentation_url = proto_string(tables, scalar(heading, PROTO_DOC_URL));
    profile->start_time = MAX((int64_t)scalar(heading, PROTO_TIME), 0);
    profile->duration = MAX((int64_t)scalar(heading, PROTO_DURATION), 0);
    profile->drop_frames = proto_string(tables, scalar(heading, PROTO_DROP_FRAMES));
    profile->keep_frames = proto_string(tables, scalar(heading, PROTO_KEEP_FRAMES));

    AUTO_FREE bool *seen = allocate_zeroed(tables->string_fields.count, sizeof *seen);
    array_each (index, &reader->comments) {
        const char *comment = proto_string(tables, *index);
        if (!comment || seen[*index])
            continue;
        seen[*index] = true;
        if (strcmp(comment, ESTIMATED_COMMENT) == 0)
            profile->estimated_stacks = true;
        else
            profile_add_comment(profile, comment);
    }
    return proto_check_strings(tables, file, "the profile's heading");
}

static struct error *read_label(struct proto_reader *reader, struct message in)
{
    struct proto_tables *tables = &reader->tables;
    struct scalars fields;
    TRY(proto_scalars(tables, in, "a label", &fields));
    struct label label = {.key = proto_string(tables, scalar(&fields, LABEL_KEY)),
                          .text = proto_string(tables, scalar(&fields, LABEL_TEXT))};
    if (!label.text) {
        label.number = (int64_t)scalar(&fields, LABEL_NUMBER);
        label.unit = proto_string(tables, scalar(&fields, LABEL_UNIT));
        bool is_size =
            label.key && (strcmp(label.key, "request") == 0 || strcmp(label.key, "alignment") == 0);
        if (!label.unit && is_size)
            label.unit = profile_string(tables->profile, "bytes");
    }
    array_push(&reader->labels, profile_add_label(tables->profile, label));
    return proto_check_strings(tables, in, "a label");
}

static struct error *read_sample(struct proto_reader *reader, struct message in)
{
    struct proto_tables *tables = &reader->tables;
    struct profile *profile = tables->profile;
    reader->locations.count = reader->values.count = reader->labels.count = 0;
    struct message rest = in;
    for (struct field field; message_next(&rest, &field);) {
        u64_array *numbers = field.number == SAMPLE_LOCATION ? &reader->locations : &reader->values;
        if (field.number <= SAMPLE_VALUE && !field_append_numbers(&field, numbers))
            message_fail(&rest);
        else if (field.number == SAMPLE_LABEL && field.type == WIRE_BYTES)
            TRY(read_label(reader, field.contents));
    }
    if (rest.failed)
        return proto_error(tables, in, "a sample", "is malformed");
    if (reader->values.count != profile->metrics.count)
        return proto_error(tables, in, "a sample", "does not have one value for each sample type");

    size_t depth = reader->locations.count;
    array_resize(&reader->stack, depth);
    for (size_t i = 0; i < depth; i++) {
        uint32_t location = id_table_get(&tables->location_ids, reader->locations.items[i]);
        if (location == NO_ID)
            return proto_error(tables, in, "a sample",
                               "refers to a location that the file does not have");
        reader->stack.items[i] = location;
    }
    double values[MAX_METRICS];
    for (size_t i = 0; i < reader->values.count; i++)
        values[i] = (double)(int64_t)reader->values.items[i] * reader->scales[i];
    uint32_t labels = profile_add_label_set(profile, reader->labels.items, reader->labels.count);
    if (reader->timeline.next)
        array_push(&reader->rows,
                   profile_add_sample(profile, IDS_OF(&reader->stack), labels, values));
    else
        sample_feed_add(&reader->feed, IDS_OF(&reader->stack), labels, values);
    return NULL;
}

/* Profiles that were joined by `cat` clash in their ids. Each one's strings start with "". */
static struct error *blame_joining(const struct proto_tables *tables, struct error *error)
{
    for (size_t i = 1; error && i < tables->string_fields.count; i++) {
        if (message_left(&tables->string_fields.items[i]))
            continue;
        error_destroy(error);
        return proto_error(tables, tables->string_fields.items[i], second_profile, is_joined);
    }
    return error;
}

static struct error *read_proto(const struct input *input, struct profile *profile)
{
    AUTO(reader_deinit)
    struct proto_reader reader = {.tables = {.profile = profile, .start = input->bytes.data}};
    struct message in = message_of(input->bytes);
    TRY(survey(&reader, input));
    TRY(blame_joining(&reader.tables, proto_tables_read(&reader.tables)));
    TRY(read_heading(&reader, in));
    if (reader.calls.next)
        return proto_read_calls(&reader.tables, reader.calls);
    index_reserve(&profile->samples.stacks.index, MIN(reader.sample_count, LARGEST_GUESS));
    sample_feed_init(&reader.feed, profile, input->options.jobs);
    for (struct field field; message_next(&in, &field);)
        if (field.number == PROTO_SAMPLE)
            TRY(blame_joining(&reader.tables, read_sample(&reader, field.contents)));
    sample_feed_finish(&reader.feed);
    return reader.timeline.next
               ? proto_read_events(&reader.tables, reader.timeline, IDS_OF(&reader.rows))
               : NULL;
}

const struct format proto_format = {"pprof", "profile.proto, as Go's pprof writes", recognize_proto,
                                    read_proto};
