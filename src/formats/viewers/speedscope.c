/*
 * speedscope's JSON: shared frames, and profiles that hold stacks or open and close events. Members
 * come in any order, so all is gathered in a compact form before any of it is understood.
 */
#include "formats/interchange.h"
#include "formats/named.h"
#include "formats/viewers/json.h"
#include "formats/viewers/stack_tree.h"
#include "model/threads.h"
#include "model/units.h"

struct frame_event {
    double at;
    uint32_t frame;
    char type;
};

/* One of the file's profiles, which is usually a thread. */
struct file_part {
    const char *type, *name, *unit;
    double start, end;
    id_array samples; /* ids of `stacks` */
    double_array weights;
    ARRAY(struct frame_event) events;

    /* Only hotarc's own files have these. */
    const char *metric, *thread, *process;
    uint32_t tid, pid;
    double_array times;
    bool lasts;
};

struct speedscope_reader {
    const struct input *input;
    struct profile *profile;
    const char *exporter, *title;
    ARRAY(struct file_part) parts;
    struct sequences stacks; /* of frame indexes, root first */
    id_array locations;      /* by frame index */
    id_array stack;
    struct stack_tree tree;

    /* Of the part being added. */
    uint32_t metric, labels;
    double scale;
    bool is_time;
};

static void reader_deinit(struct speedscope_reader *reader)
{
    array_each (part, &reader->parts) {
        free(part->samples.items);
        free(part->weights.items);
        free(part->events.items);
        free(part->times.items);
    }
    free(reader->parts.items);
    sequences_deinit(&reader->stacks);
    free(reader->locations.items);
    free(reader->stack.items);
    stack_tree_deinit(&reader->tree);
}

static bool recognize_speedscope(const struct input *input)
{
    return json_has(input, "shared.frames") || json_has(input, "profiles..startValue") ||
           json_has(input, "profiles..samples") || json_has(input, "profiles..events") ||
           json_has(input, "profiles..weights");
}

/* py-spy has a frame for each line of a function, so frames of one name and file are one. */
static void read_frame(struct speedscope_reader *reader, struct json *json)
{
    struct profile *profile = reader->profile;
    struct function function = {.is_local = true};
    json_each_member (json) {
        if (json_at(json, "name"))
            function.name = json_name(json, profile);
        else if (json_at(json, "file"))
            function.file = source_path(profile, json_name(json, profile));
        else if (json_at(json, "line"))
            function.start_line = json_position(json, 1);
    }
    struct frame frame = {profile_add_function(profile, function), function.start_line,
                          function.file};
    array_push(&reader->locations, profile_add_frame_location(profile, frame));
}

static void read_samples(struct speedscope_reader *reader, struct json *json,
                         struct file_part *part)
{
    json_each_item (json) {
        bool is_list = json_is(json, JSON_ARRAY);
        reader->stack.count = 0;
        json_ids(json, &reader->stack);
        array_push(&part->samples,
                   is_list ? sequences_intern(&reader->stacks, IDS_OF(&reader->stack)) : NO_ID);
    }
}

static void read_events(struct json *json, struct file_part *part)
{
    json_each_item (json) {
        struct frame_event event = {NAN, NO_ID};
        json_each_member (json) {
            if (json_at(json, "at"))
                event.at = json_real(json);
            else if (json_at(json, "frame"))
                event.frame = json_id(json);
            else if (json_at(json, "type") && json_text(json).length == 1)
                event.type = json_text(json).data[0];
        }
        array_push(&part->events, event);
    }
}

static void read_own_member(struct profile *profile, struct json *json, struct file_part *part)
{
    if (json_at(json, "metric"))
        part->metric = json_name(json, profile);
    else if (json_at(json, THREAD_LABEL))
        part->thread = json_name(json, profile);
    else if (json_at(json, PROCESS_LABEL))
        part->process = json_name(json, profile);
    else if (json_at(json, THREAD_ID_LABEL))
        part->tid = json_id(json);
    else if (json_at(json, PROCESS_ID_LABEL))
        part->pid = json_id(json);
    else if (json_at(json, "times"))
        json_reals(json, &part->times);
    else if (json_at(json, "lasts"))
        part->lasts = json_id(json) == 1;
}

static void read_part(struct speedscope_reader *reader, struct json *json)
{
    struct file_part part = {.start = NAN, .end = NAN, .tid = NO_ID, .pid = NO_ID};
    json_each_member (json) {
        if (json_at(json, "type"))
            part.type = json_name(json, reader->profile);
        else if (json_at(json, "name"))
            part.name = json_name(json, reader->profile);
        else if (json_at(json, "unit"))
            part.unit = json_name(json, reader->profile);
        else if (json_at(json, "startValue"))
            part.start = json_real(json);
        else if (json_at(json, "endValue"))
            part.end = json_real(json);
        else if (json_at(json, "samples"))
            read_samples(reader, json, &part);
        else if (json_at(json, "weights"))
            json_reals(json, &part.weights);
        else if (json_at(json, "events"))
            read_events(json, &part);
        else if (json_at(json, "hotarc"))
            json_each_member (json)
                read_own_member(reader->profile, json, &part);
    }
    array_push(&reader->parts, part);
}

static struct error *read_file(struct speedscope_reader *reader)
{
    AUTO(json_deinit) struct json json;
    json_open(&json, reader->input);
    bool has_frames = false;
    json_each_member (&json) {
        if (json_at(&json, "exporter")) {
            reader->exporter = json_name(&json, reader->profile);
        } else if (json_at(&json, "name")) {
            reader->title = json_name(&json, reader->profile);
        } else if (json_at(&json, "profiles")) {
            json_each_item (&json)
                read_part(reader, &json);
        } else if (json_at(&json, "shared")) {
            json_each_member (&json) {
                if (!json_at(&json, "frames"))
                    continue;
                has_frames = true;
                json_each_item (&json)
                    read_frame(reader, &json);
            }
        }
    }
    TRY(json_finish(&json, reader->input));
    return has_frames && reader->parts.count
               ? NULL
               : error_create("a speedscope file needs \"shared\".\"frames\" and at least one of "
                              "\"profiles\"");
}

static struct error *check_frame(const struct speedscope_reader *reader, uint32_t frame)
{
    return frame < reader->locations.count
               ? NULL
               : error_create("refers to a frame that the file does not have");
}

static struct error *add_stack(struct speedscope_reader *reader, uint32_t id, uint32_t *row)
{
    static const double zeros[MAX_METRICS];
    struct ids frames = sequences_get(&reader->stacks, id);
    array_resize(&reader->stack, frames.count);
    for (size_t i = 0; i < frames.count; i++) {
        TRY(check_frame(reader, frames.items[i]));
        reader->stack.items[frames.count - 1 - i] = reader->locations.items[frames.items[i]];
    }
    *row = profile_add_sample(reader->profile, IDS_OF(&reader->stack), reader->labels, zeros);
    return NULL;
}

/* Samples of time follow each other, as the viewer shows them. Those that hotarc summed do not. */
static struct error *add_sampled(struct speedscope_reader *reader, const struct file_part *part,
                                 bool is_ours)
{
    if (part->samples.count != part->weights.count)
        return error_create("expected lists of samples and weights of the same length");
    bool has_own_times = part->times.count == part->samples.count;
    double now = isnan(part->start) ? 0 : part->start * reader->scale;
    AUTO(map_deinit) struct map rows = {0};
    for (size_t i = 0; i < part->samples.count; i++) {
        uint32_t stack = part->samples.items[i];
        double weight = part->weights.items[i] * reader->scale;
        if (stack == NO_ID || !isfinite(weight))
            return error_create("sample %zu: expected a list of frames and a weight", i);
        uint32_t *row = map_slot(&rows, stack);
        if (*row == NO_ID)
            TRY(error_prefix(add_stack(reader, stack, row), "sample %zu", i));
        struct timed_cost cost = {whole_nanoseconds(has_own_times ? part->times.items[i] : now),
                                  *row, reader->metric, weight,
                                  reader->is_time && (part->lasts || !has_own_times)};
        if (has_own_times || (reader->is_time && !is_ours))
            row_add_timed(reader->profile, cost);
        else
            row_add(reader->profile, *row, reader->metric, weight);
        now += fabs(weight);
    }
    if (has_own_times && part->times.count)
        timeline_cover(&reader->profile->timeline, 0);
    return NULL;
}

/* `top` is the stack that has been open since the event before. */
static struct error *add_event(struct speedscope_reader *reader, const struct frame_event *event,
                               uint32_t *top)
{
    TRY(check_frame(reader, event->frame));
    double length = *top == NO_ID ? 0 : (event->at - event[-1].at) * reader->scale;
    if (isnan(event->at) || length < 0 || isinf(length))
        return error_create("its time is missing, or earlier than the one before");
    if (length > 0) {
        struct timed_cost cost = {whole_nanoseconds(event[-1].at * reader->scale),
                                  .metric = reader->metric, .weight = length, .lasts = true};
        TRY(stack_tree_row(&reader->tree, *top, reader->labels, &cost.row));
        if (reader->is_time)
            row_add_timed(reader->profile, cost);
        else
            row_add(reader->profile, cost.row, cost.metric, length);
    }
    uint32_t location = reader->locations.items[event->frame];
    if (event->type == 'O') {
        *top = stack_tree_child(&reader->tree, (struct tree_link){*top, location});
        return NULL;
    }
    if (event->type != 'C')
        return error_create("its type is neither O nor C");
    if (*top == NO_ID || reader->tree.nodes.items[*top].link.location != location)
        return error_create("closes a frame that is not the last one opened");
    *top = reader->tree.nodes.items[*top].link.parent;
    return NULL;
}

static struct error *add_evented(struct speedscope_reader *reader, const struct file_part *part)
{
    uint32_t top = NO_ID;
    for (size_t i = 0; i < part->events.count; i++)
        TRY(error_prefix(add_event(reader, &part->events.items[i], &top), "event %zu", i));
    if (top != NO_ID)
        input_warn_truncated(reader->input, error_create("the events end with frames still open"));
    if (reader->is_time && part->events.count && part->end > part->start) {
        timeline_cover(&reader->profile->timeline, whole_nanoseconds(part->start * reader->scale));
        timeline_cover(&reader->profile->timeline, whole_nanoseconds(part->end * reader->scale));
    }
    return NULL;
}

/* There is one metric for each kind of unit. Only hotarc's own files say what it measures. */
static struct error *choose_metric(struct speedscope_reader *reader, const struct file_part *part,
                                   const char *own_name)
{
    static const char *const names[] = {
        [UNIT_COUNT] = "samples", [UNIT_NANOSECONDS] = "time", [UNIT_BYTES] = "space"};
    struct profile *profile = reader->profile;
    const struct unit_name *named = part->unit ? unit_named(text_trim(text_of(part->unit))) : NULL;
    bool is_other = !named && part->unit && strcmp(part->unit, "none") != 0;
    enum unit unit = named ? named->unit : UNIT_COUNT;
    const char *name = own_name ? own_name : is_other ? part->unit : names[unit];
    reader->scale = named ? named->size : 1;
    reader->is_time = unit == UNIT_NANOSECONDS;
    reader->metric = profile_find_metric(profile, name);
    if (reader->metric == NO_ID && profile->metrics.count < MAX_METRICS)
        reader->metric = profile_add_metric(profile, name, unit);
    if (reader->metric == NO_ID)
        return error_create("its unit is one more than the limit of %d", MAX_METRICS);
    return profile->metrics.items[reader->metric].unit == unit
               ? NULL
               : error_create("its unit is not that of the others that measure %.40s", name);
}

/* Several profiles are added. Their names are the labels "profile" and "thread". */
static uint32_t labels_of(const struct speedscope_reader *reader, const struct file_part *part)
{
    struct profile *profile = reader->profile;
    if (part->metric)
        return profile_add_thread(profile, part->process, known_id(part->pid), part->thread,
                                  known_id(part->tid));
    if (reader->parts.count == 1 || !part->name)
        return NO_LABELS;
    uint32_t labels[] = {
        profile_add_label(profile, (struct label){profile_string(profile, "profile"), part->name}),
        profile_add_label(profile,
                          (struct label){profile_string(profile, THREAD_LABEL), part->name})};
    return profile_add_label_set(profile, labels, COUNT_OF(labels));
}

static struct error *add_part(struct speedscope_reader *reader, const struct file_part *part)
{
    bool is_ours = reader->exporter && strcmp(reader->exporter, "hotarc") == 0;
    TRY(choose_metric(reader, part,
                      is_ours && !part->metric && reader->parts.count == 1 ? part->name
                                                                           : part->metric));
    reader->labels = labels_of(reader, part);
    if (part->type && strcmp(part->type, "sampled") == 0)
        return add_sampled(reader, part, is_ours);
    if (part->type && strcmp(part->type, "evented") == 0)
        return add_evented(reader, part);
    return error_create("its type is neither sampled nor evented");
}

static struct error *read_speedscope(const struct input *input, struct profile *profile)
{
    AUTO(reader_deinit)
    struct speedscope_reader reader = {input, profile, .tree.profile = profile};
    TRY(read_file(&reader));
    settle_local_functions(profile);
    profile->estimated_stacks =
        reader.title && text_ends_with(text_of(reader.title), ESTIMATED_MARK);
    for (size_t i = 0; i < reader.parts.count; i++)
        TRY(error_prefix(add_part(&reader, &reader.parts.items[i]), "profile %zu", i));
    if (profile->metrics.count > 1) {
        AUTO_FREE char *names = profile_metric_names(profile);
        uint32_t time = profile_find_metric(profile, "time");
        profile->default_metric = time == NO_ID ? 0 : time;
        warnings_note(input->warnings,
                      "%s: its profiles differ in their unit, so each kind is a metric: %s",
                      input->name, names);
    } else if (reader.parts.count > 1 && !reader.parts.items[0].metric) {
        warnings_note(input->warnings,
                      "%s: its %zu profiles are added; choose one with --label profile=NAME",
                      input->name, reader.parts.count);
    }
    infer_profile_kind(profile);
    return NULL;
}

const struct format speedscope_format = {"speedscope",          "speedscope JSON",
                                         recognize_speedscope,  read_speedscope,
                                         .reads_streams = true, .is_text = true};
