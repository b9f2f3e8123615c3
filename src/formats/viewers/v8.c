/* Reads the parts of a run, and names its frames. v8_samples.c adds its costs. */
#include "formats/viewers/v8.h"

#include "formats/named.h"

struct call_frame {
    const char *name, *url;
    uint32_t line, column;
};

void v8_run_deinit(struct v8_run *run)
{
    free(run->nodes.items);
    free(run->children.items);
    free(run->lines.items);
    free(run->samples.items);
    free(run->deltas.items);
    free(run->stamps.items);
    *run = (struct v8_run){0};
}

void v8_reader_deinit(struct v8_reader *reader)
{
    string_pool_deinit(&reader->frames);
    free(reader->locations.items);
    free(reader->depths.items);
}

/* `first` is the number of the first line. */
static void read_frame_member(struct profile *profile, struct json *json, uint32_t first,
                              struct call_frame *frame)
{
    if (json_at(json, "functionName"))
        frame->name = json_name(json, profile);
    else if (json_at(json, "url"))
        frame->url = json_name(json, profile);
    else if (json_at(json, "lineNumber"))
        frame->line = json_position(json, first);
    else if (json_at(json, "columnNumber"))
        frame->column = json_position(json, first);
}

static void read_lines(struct json *json, struct v8_run *run, struct v8_node *node)
{
    node->first_line = (uint32_t)run->lines.count;
    json_each_item (json) {
        struct v8_line line = {0};
        json_each_member (json) {
            if (json_at(json, "line"))
                line.line = json_position(json, 1);
            else if (json_at(json, "ticks"))
                line.ticks = json_position(json, 1);
        }
        if (line.ticks)
            array_push(&run->lines, line);
    }
    node->line_count = (uint32_t)run->lines.count - node->first_line;
}

/* The old form nests its nodes, and need not number them. The JSON's depth bounds the recursion. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void read_node(struct v8_reader *reader, struct json *json, struct v8_run *run,
                      uint32_t outer)
{
    uint32_t position = (uint32_t)run->nodes.count;
    if (!json_is(json, JSON_OBJECT))
        json_fail(json, error_create("node %u is not an object", position));
    struct v8_node node = {NO_ID, outer};
    struct call_frame frame = {0};
    size_t first_child = run->children.count;
    array_push(&run->nodes, node);
    json_each_member (json) {
        if (json_at(json, "id")) {
            node.id = json_id(json);
        } else if (json_at(json, "callFrame")) {
            json_each_member (json)
                read_frame_member(reader->profile, json, 0, &frame);
        } else if (json_at(json, "children")) {
            json_each_item (json) {
                if (run->is_nested)
                    read_node(reader, json, run, position);
                else
                    array_push(&run->children, (struct v8_child){json_id(json)});
            }
        } else if (json_at(json, "parent") && !run->is_nested) {
            node.parent = json_id(json);
        } else if (json_at(json, "hitCount")) {
            node.hits = json_position(json, 1);
        } else if (json_at(json, "positionTicks")) {
            read_lines(json, run, &node);
        } else {
            read_frame_member(reader->profile, json, 1, &frame);
        }
    }
    for (size_t i = first_child; i < run->children.count; i++)
        run->children.items[i].parent = node.id;
    node.frame = string_pool_id(&reader->frames, (struct text){(char *)&frame, sizeof frame});
    run->nodes.items[position] = node;
    json_fail(json, budget_spend(0));
}

void v8_read_member(struct v8_reader *reader, struct json *json, struct v8_run *run)
{
    if (json_at(json, "nodes") && !run->is_nested) {
        run->has_nodes = true;
        json_each_item (json)
            read_node(reader, json, run, NO_ID);
    } else if (json_at(json, "head") && !run->has_nodes) {
        run->has_nodes = run->is_nested = true;
        read_node(reader, json, run, NO_ID);
    } else if (json_at(json, "samples")) {
        json_ids(json, &run->samples);
    } else if (json_at(json, "timeDeltas")) {
        json_reals(json, &run->deltas);
    } else if (json_at(json, "timestamps")) {
        json_reals(json, &run->stamps);
    } else if (json_at(json, "startTime")) {
        run->start = isnan(json_real(json)) ? 0 : json_real(json);
    } else if (json_at(json, "endTime")) {
        run->end = isnan(json_real(json)) ? 0 : json_real(json);
    }
}

void v8_run_append(struct v8_run *run, struct v8_run *piece)
{
    if (!run->has_nodes && !run->samples.count && !run->deltas.count) {
        piece->start = piece->start ? piece->start : run->start;
        v8_run_deinit(run);
        *run = *piece;
        *piece = (struct v8_run){0};
        return;
    }
    array_each (node, &piece->nodes) {
        node->first_line += (uint32_t)run->lines.count;
        array_push(&run->nodes, *node);
    }
    array_each (line, &piece->lines)
        array_push(&run->lines, *line);
    array_each (child, &piece->children)
        array_push(&run->children, *child);
    array_each (sample, &piece->samples)
        array_push(&run->samples, *sample);
    array_each (delta, &piece->deltas)
        array_push(&run->deltas, *delta);
    run->start = run->start ? run->start : piece->start;
    run->end = MAX(run->end, piece->end);
    v8_run_deinit(piece);
}

static struct call_frame frame_at(const struct v8_reader *reader, size_t id)
{
    struct call_frame frame;
    memcpy(&frame, reader->frames.strings.items[id].data, sizeof frame);
    return frame;
}

static uint32_t name_id(struct string_pool *names, const struct call_frame *frame)
{
    return string_pool_id(names,
                          (struct text){(const char *)frame, offsetof(struct call_frame, line)});
}

/* A position tells functions apart only where it must, so that the rest join across versions. */
static void add_functions(struct v8_reader *reader)
{
    struct profile *profile = reader->profile;
    size_t count = reader->frames.strings.count;
    AUTO(string_pool_deinit) struct string_pool names = {0};
    AUTO_FREE uint32_t *namesakes = allocate_zeroed(count, sizeof *namesakes);
    for (size_t id = 0; id < count; id++) {
        struct call_frame frame = frame_at(reader, id);
        namesakes[name_id(&names, &frame)]++;
    }
    for (size_t id = 0; id < count && !budget_is_spent(); id++) {
        struct call_frame frame = frame_at(reader, id);
        struct function function = {.name = frame.name ? frame.name
                                                       : profile_string(profile, "(anonymous)"),
                                    .file = source_path(profile, frame.url),
                                    .start_line = frame.line,
                                    .is_local = true};
        if (strcmp(function.name, "(root)") == 0) {
            array_push(&reader->locations, NO_ID);
            continue;
        }
        if (namesakes[name_id(&names, &frame)] > 1 || strcmp(function.name, "(anonymous)") == 0) {
            AUTO_FREE char *placed =
                string_format("%s:%u:%u", function.name, frame.line, frame.column);
            function.linkage_name = profile_string(profile, placed);
        }
        struct frame caller = {.function = profile_add_function(profile, function),
                               .file = function.file};
        array_push(&reader->locations, profile_add_frame_location(profile, caller));
    }
}

void v8_begin(struct v8_reader *reader)
{
    struct profile *profile = reader->profile;
    profile->kind = PROFILE_CPU;
    profile->period_unit = UNIT_NANOSECONDS;
    reader->samples_metric = profile_add_metric(profile, "samples", UNIT_COUNT);
    reader->cpu_metric = profile_add_metric(profile, "cpu", UNIT_NANOSECONDS);
    add_functions(reader);
}
