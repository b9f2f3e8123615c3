/* V8's .cpuprofile, from Node and Chrome: a call tree, and the leaf and time of each sample. */
#include <math.h>

#include "formats/named.h"
#include "formats/viewers/json.h"
#include "formats/viewers/stack_tree.h"

enum { SAMPLES, TIME };
#define LARGEST_ID ((uint64_t)1 << 53)

struct record {
    const json_t *json;
    double values[2];
};

struct cpuprofile_reader {
    struct profile *profile;
    struct stack_tree tree;
    ARRAY(struct record) records; /* by node of the tree */
    struct map nodes;             /* by the file's id */
};

static void reader_deinit(struct cpuprofile_reader *reader)
{
    stack_tree_deinit(&reader->tree);
    free(reader->records.items);
    map_deinit(&reader->nodes);
}

static bool recognize_cpuprofile(const struct input *input)
{
    return json_mentions(input, "\"functionName\"") &&
           (json_mentions(input, "\"nodes\"") || json_mentions(input, "\"head\""));
}

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static uint32_t node_with_id(const struct cpuprofile_reader *reader, const json_t *id)
{
    uint64_t number;
    return json_index(id, LARGEST_ID, &number) ? map_get(&reader->nodes, number) : NO_ID;
}

static struct error *add_node(struct cpuprofile_reader *reader, const json_t *json, uint32_t parent)
{
    uint64_t id;
    bool has_id = json_index(json_object_get(json, "id"), LARGEST_ID, &id);
    if (!json_is_object(json) || (has_id && map_get(&reader->nodes, id) != NO_ID))
        return error_create("node %zu is not an object with an id of its own",
                            reader->records.count);
    if (has_id)
        *map_slot(&reader->nodes, id) = (uint32_t)reader->records.count;
    array_push(&reader->records, (struct record){.json = json});
    array_push(&reader->tree.nodes, (struct tree_link){parent, NO_ID});
    return NULL;
}

/* The old form nests its nodes. */
static struct error *read_nested(struct cpuprofile_reader *reader, const json_t *head)
{
    TRY(add_node(reader, head, NO_ID));
    for (uint32_t node = 0; node < reader->records.count; node++) {
        const json_t *children = json_object_get(reader->records.items[node].json, "children");
        for (size_t i = 0; i < json_array_size(children); i++)
            TRY(add_node(reader, json_array_get(children, i), node));
    }
    return NULL;
}

static struct error *read_listed(struct cpuprofile_reader *reader, const json_t *nodes)
{
    for (size_t i = 0; i < json_array_size(nodes); i++)
        TRY(add_node(reader, json_array_get(nodes, i), NO_ID));
    for (uint32_t node = 0; node < reader->records.count; node++) {
        const json_t *json = reader->records.items[node].json;
        uint32_t parent = node_with_id(reader, json_object_get(json, "parent"));
        if (parent != NO_ID)
            reader->tree.nodes.items[node].parent = parent;
        const json_t *children = json_object_get(json, "children");
        for (size_t i = 0; i < json_array_size(children); i++) {
            uint32_t child = node_with_id(reader, json_array_get(children, i));
            if (child == NO_ID)
                return error_create("node %u has a child that the file does not have", node);
            reader->tree.nodes.items[child].parent = node;
        }
    }
    return NULL;
}

struct call_frame {
    struct function function;
    uint32_t column;
};

static struct call_frame read_call_frame(struct profile *profile, const json_t *node)
{
    const json_t *frame = json_object_get(node, "callFrame");
    int first = frame ? 0 : 1; /* the old form counts from 1 */
    frame = frame ? frame : node;
    const char *name = json_name(profile, frame, "functionName");
    const char *url = source_path(profile, json_name(profile, frame, "url"));
    struct function function = {.name = name ? name : profile_string(profile, "(anonymous)"),
                                .file = url,
                                .start_line = json_position(frame, "lineNumber", first),
                                .is_local = true};
    return (struct call_frame){function, json_position(frame, "columnNumber", first)};
}

/* A position tells functions apart only where it must, so that the rest join across versions. */
static void name_nodes(struct cpuprofile_reader *reader)
{
    struct profile *profile = reader->profile;
    AUTO(profile_release) struct profile *names = profile_create();
    /* By function of `names`; UINT64_MAX if there are several. */
    AUTO_FREE uint64_t *positions = allocate_zeroed(reader->records.count, sizeof *positions);
    AUTO_FREE uint32_t *name_of_node = ids_create(reader->records.count);
    array_each (record, &reader->records) {
        struct call_frame frame = read_call_frame(names, record->json);
        size_t known = names->functions.count;
        uint32_t id = profile_add_function(names, frame.function);
        uint64_t position = map_pair(frame.function.start_line, frame.column);
        if (id == known)
            positions[id] = position;
        if (positions[id] != position || strcmp(frame.function.name, "(anonymous)") == 0)
            positions[id] = UINT64_MAX;
        name_of_node[record - reader->records.items] = id;
    }
    for (size_t node = 0; node < reader->records.count; node++) {
        struct call_frame frame = read_call_frame(profile, reader->records.items[node].json);
        struct function *function = &frame.function;
        if (reader->tree.nodes.items[node].parent == NO_ID && strcmp(function->name, "(root)") == 0)
            continue;
        if (positions[name_of_node[node]] == UINT64_MAX) {
            AUTO_FREE char *placed =
                string_format("%s:%u:%u", function->name, function->start_line, frame.column);
            function->linkage_name = profile_string(profile, placed);
        }
        struct frame caller = {.function = profile_add_function(profile, *function),
                               .file = function->file};
        reader->tree.nodes.items[node].location = profile_add_frame_location(profile, caller);
    }
}

/* Each sample has the time until the next. A clock that ran backwards stands still instead. */
static struct error *read_samples(struct cpuprofile_reader *reader, const json_t *root,
                                  double start, double end)
{
    const json_t *samples = json_object_get(root, "samples");
    const json_t *deltas = json_object_get(root, "timeDeltas");
    const json_t *stamps = json_object_get(root, "timestamps");
    size_t count = json_array_size(samples);
    if ((deltas || stamps) && json_array_size(deltas ? deltas : stamps) < count)
        return error_create("there are fewer times than samples");
    double clock = start;
    double latest = -INFINITY;
    double *previous = NULL;
    for (size_t i = 0; i < count; i++) {
        uint32_t node = node_with_id(reader, json_array_get(samples, i));
        if (node == NO_ID)
            return error_create("sample %zu refers to a node that the file does not have", i);
        clock = deltas   ? clock + json_number_value(json_array_get(deltas, i))
                : stamps ? json_number_value(json_array_get(stamps, i))
                         : start + (end - start) * (double)i / (double)count;
        if (previous)
            *previous += MAX(clock - latest, 0) * 1000;
        latest = MAX(latest, clock);
        reader->records.items[node].values[SAMPLES]++;
        previous = &reader->records.items[node].values[TIME];
    }
    if (previous)
        *previous += MAX(end - latest, 0) * 1000;
    return NULL;
}

static void read_hit_counts(struct cpuprofile_reader *reader, double microseconds)
{
    double hits = 0;
    array_each (record, &reader->records)
        hits += record->values[SAMPLES] = MAX(number_at(record->json, "hitCount"), 0);
    array_each (record, &reader->records)
        record->values[TIME] = hits > 0 ? microseconds * 1000 * record->values[SAMPLES] / hits : 0;
}

/* A node's own cost is shared among its lines as its ticks were, in whole samples. */
static struct error *add_node_samples(struct cpuprofile_reader *reader, size_t node)
{
    const struct record *record = &reader->records.items[node];
    struct tree_link leaf = reader->tree.nodes.items[node];
    const json_t *lines = json_object_get(record->json, "positionTicks");
    double all_ticks = 0;
    for (size_t i = 0; i < json_array_size(lines); i++)
        all_ticks += json_position(json_array_get(lines, i), "ticks", 1);
    if (all_ticks == 0 || leaf.location == NO_ID)
        return stack_tree_add_sample(&reader->tree, reader->profile, leaf, NO_LABELS,
                                     record->values);

    struct frame frame = *location_host(reader->profile, leaf.location);
    double ticks = 0;
    double given[2] = {0};
    for (size_t i = 0; i < json_array_size(lines); i++) {
        ticks += json_position(json_array_get(lines, i), "ticks", 1);
        double values[2];
        for (size_t metric = 0; metric < COUNT_OF(values); metric++) {
            values[metric] = round(record->values[metric] * (ticks / all_ticks)) - given[metric];
            given[metric] += values[metric];
        }
        frame.line = json_position(json_array_get(lines, i), "line", 1);
        leaf.location = profile_add_frame_location(reader->profile, frame);
        TRY(stack_tree_add_sample(&reader->tree, reader->profile, leaf, NO_LABELS, values));
    }
    return NULL;
}

static struct error *read_cpuprofile(const struct input *input, struct profile *profile)
{
    json_auto_t *root = NULL;
    TRY(json_parse(input, &root));
    AUTO(reader_deinit)
    struct cpuprofile_reader reader = {.profile = profile};
    const json_t *nodes = json_object_get(root, "nodes");
    const json_t *head = json_object_get(root, "head");
    if (json_object_get(head, "selfSize"))
        return error_create("this is a V8 heap profile; hotarc reads only V8's CPU profiles");
    if (!json_is_array(nodes) && !head)
        return error_create("a .cpuprofile needs \"nodes\" or \"head\" in its outermost object");
    TRY(head ? read_nested(&reader, head) : read_listed(&reader, nodes));
    name_nodes(&reader);

    double microseconds = head ? 1e6 : 1;
    double start = number_at(root, "startTime") * microseconds;
    double end = number_at(root, "endTime") * microseconds;
    if (json_array_size(json_object_get(root, "samples")))
        TRY(read_samples(&reader, root, start, end));
    else
        read_hit_counts(&reader, MAX(end - start, 0));
    profile->kind = PROFILE_CPU;
    profile->period_unit = UNIT_NANOSECONDS;
    profile->duration = end > start && end - start < 0x1p53 ? (int64_t)((end - start) * 1000) : 0;
    profile_add_metric(profile, "samples", UNIT_COUNT);
    profile_add_metric(profile, "cpu", UNIT_NANOSECONDS);
    for (size_t node = 0; node < reader.records.count; node++)
        if (reader.records.items[node].values[SAMPLES] > 0)
            TRY(add_node_samples(&reader, node));
    profile->default_metric = samples_total(&profile->samples, TIME) > 0 ? TIME : SAMPLES;
    return NULL;
}

const struct format cpuprofile_format = {"cpuprofile", "V8 CPU profile, from Node or Chrome",
                                         recognize_cpuprofile, read_cpuprofile};
