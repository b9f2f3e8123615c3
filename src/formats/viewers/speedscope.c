/* speedscope's JSON: shared frames, and profiles that hold stacks or open and close events. */
#include "formats/interchange.h"
#include "formats/named.h"
#include "formats/viewers/json.h"
#include "formats/viewers/stack_tree.h"
#include "model/units.h"

struct speedscope_reader {
    const struct input *input;
    struct profile *profile;
    id_array locations; /* by frame index */
    struct stack_tree tree;

    /* Of the profile being read. */
    uint32_t metric, labels;
    double scale;
};

static void reader_deinit(struct speedscope_reader *reader)
{
    free(reader->locations.items);
    stack_tree_deinit(&reader->tree);
}

static bool recognize_speedscope(const struct input *input)
{
    return json_mentions(input, "speedscope.app/file-format-schema") ||
           (json_mentions(input, "\"shared\"") && json_mentions(input, "\"profiles\""));
}

/* py-spy has a frame for each line of a function, so frames of one name and file are one. */
static void read_frames(struct speedscope_reader *reader, const json_t *frames)
{
    struct profile *profile = reader->profile;
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *entry = json_array_get(frames, i);
        struct frame frame = {.file = source_path(profile, json_name(profile, entry, "file")),
                              .line = json_position(entry, "line", 1)};
        struct function function = {.name = json_name(profile, entry, "name"),
                                    .file = frame.file,
                                    .start_line = frame.line,
                                    .is_local = true};
        frame.function = profile_add_function(profile, function);
        array_push(&reader->locations, profile_add_frame_location(profile, frame));
    }
    settle_local_functions(profile);
}

static struct error *find_frame(const struct speedscope_reader *reader, const json_t *index,
                                uint32_t *location)
{
    uint64_t row;
    *location = NO_ID;
    if (!reader->locations.count || !json_index(index, reader->locations.count, &row))
        return error_create("refers to a frame that the file does not have");
    *location = reader->locations.items[row];
    return NULL;
}

static struct error *read_sampled(struct speedscope_reader *reader, const json_t *recorded)
{
    const json_t *samples = json_object_get(recorded, "samples");
    const json_t *weights = json_object_get(recorded, "weights");
    if (!json_is_array(samples) || json_array_size(samples) != json_array_size(weights))
        return error_create("expected lists of samples and weights of the same length");
    AUTO_FREE id_array stack = {0};
    double values[MAX_METRICS] = {0};
    for (size_t i = 0; i < json_array_size(samples); i++) {
        const json_t *frames = json_array_get(samples, i);
        if (!json_is_array(frames) || !json_is_number(json_array_get(weights, i)))
            return error_create("sample %zu: expected a list of frames and a weight", i);
        array_resize(&stack, json_array_size(frames));
        for (size_t k = 0; k < stack.count; k++)
            TRY(error_prefix(
                find_frame(reader, json_array_get(frames, k), &stack.items[stack.count - 1 - k]),
                "sample %zu", i));
        values[reader->metric] = json_number_value(json_array_get(weights, i)) * reader->scale;
        profile_add_sample(reader->profile, IDS_OF(&stack), reader->labels, values);
    }
    return NULL;
}

/* The stack that is open, as a node of the tree, and how long each node has been that. */
struct evented_run {
    uint32_t top;
    double now;
    struct map children;
    double_array times;
};

static void timeline_deinit(struct evented_run *timeline)
{
    map_deinit(&timeline->children);
    free(timeline->times.items);
}

static struct error *read_event(struct speedscope_reader *reader, struct evented_run *timeline,
                                const json_t *event)
{
    uint32_t location;
    TRY(find_frame(reader, json_object_get(event, "frame"), &location));
    const json_t *at = json_object_get(event, "at");
    if (!json_is_number(at) || (timeline->top != NO_ID && json_number_value(at) < timeline->now))
        return error_create("its time is missing, or earlier than the one before");
    if (timeline->top != NO_ID)
        timeline->times.items[timeline->top] += json_number_value(at) - timeline->now;
    timeline->now = json_number_value(at);

    const char *type = json_string_value(json_object_get(event, "type"));
    if (type && strcmp(type, "O") == 0) {
        uint32_t *child = map_slot(&timeline->children, map_pair(timeline->top, location));
        if (*child == NO_ID) {
            *child = (uint32_t)reader->tree.nodes.count;
            array_push(&reader->tree.nodes, (struct tree_link){timeline->top, location});
            array_push(&timeline->times, 0);
        }
        timeline->top = *child;
        return NULL;
    }
    if (!type || strcmp(type, "C") != 0)
        return error_create("its type is neither O nor C");
    if (timeline->top == NO_ID || reader->tree.nodes.items[timeline->top].location != location)
        return error_create("closes a frame that is not the last one opened");
    timeline->top = reader->tree.nodes.items[timeline->top].parent;
    return NULL;
}

static struct error *read_evented(struct speedscope_reader *reader, const json_t *recorded)
{
    const json_t *events = json_object_get(recorded, "events");
    if (!json_is_array(events))
        return error_create("expected a list of events");
    AUTO(timeline_deinit) struct evented_run timeline = {.top = NO_ID};
    array_resize(&reader->tree.nodes, 0);
    for (size_t i = 0; i < json_array_size(events); i++)
        TRY(error_prefix(read_event(reader, &timeline, json_array_get(events, i)), "event %zu", i));
    if (timeline.top != NO_ID)
        input_warn_truncated(reader->input, error_create("the events end with frames still open"));

    double values[MAX_METRICS] = {0};
    for (size_t node = 0; node < timeline.times.count; node++) {
        values[reader->metric] = timeline.times.items[node] * reader->scale;
        if (values[reader->metric] != 0)
            TRY(stack_tree_add_sample(&reader->tree, reader->profile,
                                      reader->tree.nodes.items[node], reader->labels, values));
    }
    return NULL;
}

/* There is one metric for each kind of unit. Only hotarc's own files say what it measures. */
static struct error *choose_metric(struct speedscope_reader *reader, const json_t *recorded,
                                   const char *own_name)
{
    static const char *const names[] = {
        [UNIT_COUNT] = "samples", [UNIT_NANOSECONDS] = "time", [UNIT_BYTES] = "space"};
    const char *unit_name = json_string_value(json_object_get(recorded, "unit"));
    const struct unit_name *named = unit_name ? unit_named(text_of(unit_name)) : NULL;
    if (!named && unit_name && strcmp(unit_name, "none") != 0)
        return error_create("its unit \"%.40s\" is neither a time, bytes nor none", unit_name);
    enum unit unit = named ? named->unit : UNIT_COUNT;
    const char *name = own_name ? own_name : names[unit];
    reader->scale = named ? named->size : 1;
    reader->metric = profile_find_metric(reader->profile, name);
    if (reader->metric == NO_ID)
        reader->metric = profile_add_metric(reader->profile, name, unit);
    return NULL;
}

/* Several profiles, usually threads, are added, and told apart by the label "profile". */
static struct error *read_one(struct speedscope_reader *reader, const json_t *recorded,
                              bool is_only, bool is_ours)
{
    struct profile *profile = reader->profile;
    const char *name = json_name(profile, recorded, "name");
    TRY(choose_metric(reader, recorded, is_only && is_ours ? name : NULL));
    reader->labels = NO_LABELS;
    if (!is_only && name) {
        uint32_t label = profile_add_label(
            profile, (struct label){.key = profile_string(profile, "profile"), .text = name});
        reader->labels = profile_add_label_set(profile, &label, 1);
    }
    const char *type = json_string_value(json_object_get(recorded, "type"));
    if (type && strcmp(type, "sampled") == 0)
        return read_sampled(reader, recorded);
    if (type && strcmp(type, "evented") == 0)
        return read_evented(reader, recorded);
    return error_create("its type is neither sampled nor evented");
}

static struct error *read_speedscope(const struct input *input, struct profile *profile)
{
    json_auto_t *root = NULL;
    TRY(json_parse(input, &root));
    const json_t *frames = json_object_get(json_object_get(root, "shared"), "frames");
    const json_t *profiles = json_object_get(root, "profiles");
    size_t count = json_array_size(profiles);
    if (!json_is_array(frames) || !count)
        return error_create(
            "a speedscope file needs \"shared\".\"frames\" and at least one of \"profiles\"");
    const char *exporter = json_name(profile, root, "exporter");
    const char *title = json_name(profile, root, "name");
    profile->estimated_stacks = title && text_ends_with(text_of(title), ESTIMATED_MARK);

    AUTO(reader_deinit)
    struct speedscope_reader reader = {.input = input, .profile = profile};
    read_frames(&reader, frames);
    for (size_t i = 0; i < count; i++)
        TRY(error_prefix(read_one(&reader, json_array_get(profiles, i), count == 1,
                                  exporter && strcmp(exporter, "hotarc") == 0),
                         "profile %zu", i));
    if (count > 1)
        warnings_note(input->warnings,
                      "%s: its %zu profiles are added; choose one with --label profile=NAME",
                      input->name, count);
    infer_profile_kind(profile);
    return NULL;
}

const struct format speedscope_format = {"speedscope", "speedscope JSON", recognize_speedscope,
                                         read_speedscope};
