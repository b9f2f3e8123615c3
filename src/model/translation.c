#include "model/translation.h"

void profile_copy_heading(struct profile *into, const struct profile *from)
{
    into->evidence = from->evidence;
    into->kind = from->kind;
    into->traits = from->traits;
    into->title = profile_string(into, from->title);
    into->stored_size = from->stored_size;
    into->estimated_stacks = from->estimated_stacks;
    into->has_base = from->has_base;
    into->encoding = from->encoding;
    array_each (metric, &from->metrics) {
        uint32_t id = profile_add_metric(into, metric->name, metric->unit);
        into->metrics.items[id].count_unit = profile_string(into, metric->count_unit);
        into->metrics.items[id].base_total = metric->base_total;
    }
    into->default_metric = from->default_metric;
    into->period = from->period;
    into->period_unit = from->period_unit;
    into->period_name = profile_string(into, from->period_name);
    into->period_count_unit = profile_string(into, from->period_count_unit);
    into->documentation_url = profile_string(into, from->documentation_url);
    into->start_time = from->start_time;
    into->duration = from->duration;
    into->scheduling = from->scheduling;
    heap_history_copy(&into->heap, &from->heap);
    into->drop_frames = profile_string(into, from->drop_frames);
    into->keep_frames = profile_string(into, from->keep_frames);
    array_each (comment, &from->comments)
        profile_add_comment(into, *comment);
    array_each (caveat, &from->caveats)
        profile_add_caveat(into, *caveat);
    into->timeline.is_cut = from->timeline.is_cut;
    array_each (origin, &from->origins)
        profile_add_origin(into, origin->name, origin->format);
    into->origin_count = from->origin_count;
}

/* Covers the file offsets of both, at the lower load address. */
static void join_mappings(struct module *known, const struct module *other)
{
    if (!other->map_end)
        return;
    const struct module *ours = known->map_end ? known : other;
    uint64_t our_bias = ours->map_start - ours->map_offset;
    uint64_t their_bias = other->map_start - other->map_offset;
    uint64_t end = MAX(ours->map_end - our_bias, other->map_end - their_bias);
    known->map_offset = MIN(ours->map_offset, other->map_offset);
    known->map_start = MIN(our_bias, their_bias) + known->map_offset;
    known->map_end = MIN(our_bias, their_bias) + end;
}

uint32_t profile_copy_module(struct profile *into, struct module module)
{
    module.path = profile_string(into, module.path);
    module.build_id = profile_string(into, module.build_id);
    module.name = profile_string(into, module.name);
    module.system = profile_string(into, module.system);
    const char *directory = module.profile_directory;
    module.profile_directory = NULL; /* interned only if kept: each host may have its own folder */
    uint32_t id = profile_add_module(into, module);
    struct module *known = &into->modules.items[id];
    if (optional_string_order(module.path, known->path) < 0) {
        known->path = module.path;
        known->name = module.name;
        known->inode = module.inode;
        known->generation = module.generation;
        known->deleted = module.deleted;
        known->profile_directory = NULL;
    }
    if (!known->profile_directory)
        known->profile_directory = profile_string(into, directory);
    if (known->system != module.system || known->map_start != module.map_start)
        known->system = NULL;
    join_mappings(known, &module);
    return id;
}

uint32_t profile_copy_label(struct profile *into, struct label label)
{
    label.key = profile_string(into, label.key);
    label.text = profile_string(into, label.text);
    label.unit = profile_string(into, label.unit);
    return profile_add_label(into, label);
}

void translation_init(struct translation *ids, struct profile *into, const struct profile *from)
{
    *ids = (struct translation){
        .into = into,
        .from = from,
        .modules = ids_create(from->modules.count),
        .functions = ids_create(from->functions.count),
        .locations = ids_create(from->locations.count),
        .labels = ids_create(from->labels.count),
        .label_sets = ids_create(sequences_count(&from->label_sets)),
    };
    for (size_t id = 0; id < from->modules.count; id++)
        ids->modules[id] = profile_copy_module(into, from->modules.items[id]);
}

void translation_deinit(struct translation *ids)
{
    free(ids->modules);
    free(ids->functions);
    free(ids->locations);
    free(ids->labels);
    free(ids->label_sets);
    free(ids->frames.items);
    map_deinit(&ids->shared_strings);
}

/* Many rows have the same file or module, and an address is quicker to look up than text. */
static const char *copy_shared_string(struct translation *ids, const char *string)
{
    if (!string)
        return NULL;
    uint32_t *id = map_slot(&ids->shared_strings, (uintptr_t)string);
    if (*id == NO_ID)
        *id = string_pool_id(&ids->into->strings, text_of(string));
    return ids->into->strings.strings.items[*id].data;
}

static uint32_t copy_function(struct translation *ids, uint32_t id)
{
    struct function function = ids->from->functions.items[id];
    bool same_names = function.linkage_name == function.name;
    function.name = profile_string(ids->into, function.name);
    function.linkage_name = same_names ? NULL : profile_string(ids->into, function.linkage_name);
    function.module = copy_shared_string(ids, function.module);
    function.file = copy_shared_string(ids, function.file);
    uint32_t copy = profile_add_function(ids->into, function);

    struct function *known = &ids->into->functions.items[copy];
    if (optional_string_order(function.name, known->name) < 0)
        known->name = function.name;
    int order = optional_string_order(function.file, known->file);
    if (order < 0 || (order == 0 && function.start_line - 1 < known->start_line - 1)) {
        known->file = function.file;
        known->start_line = function.start_line;
    }
    return copy;
}

uint32_t translate_function(struct translation *ids, uint32_t function)
{
    if (ids->functions[function] != NO_ID)
        return ids->functions[function];
    uint32_t copy = ids->functions[function] = copy_function(ids, function);
    uint32_t origin = ids->from->functions.items[function].origin;
    if (origin != function) {
        uint32_t origin_copy = copy_function(ids, origin);
        ids->into->functions.items[copy].origin = origin_copy;
    }
    return copy;
}

static uint32_t translate_label(struct translation *ids, uint32_t label)
{
    if (ids->labels[label] == NO_ID)
        ids->labels[label] = profile_copy_label(ids->into, ids->from->labels.items[label]);
    return ids->labels[label];
}

uint32_t translate_labels(struct translation *ids, uint32_t label_set)
{
    if (ids->label_sets[label_set] != NO_ID)
        return ids->label_sets[label_set];
    struct ids labels = sequences_get(&ids->from->label_sets, label_set);
    AUTO_FREE uint32_t *copies = ids_create(labels.count);
    for (size_t i = 0; i < labels.count; i++)
        copies[i] = translate_label(ids, labels.items[i]);
    return ids->label_sets[label_set] = profile_add_label_set(ids->into, copies, labels.count);
}

static void push_frame(struct translation *ids, uint32_t id)
{
    struct frame frame = ids->from->frames.items[id];
    frame.function = translate_function(ids, frame.function);
    frame.file = copy_shared_string(ids, frame.file);
    array_push(&ids->frames, frame);
}

/* Copies a location with the frames that were pushed. */
static uint32_t copy_location(struct translation *ids, uint32_t id)
{
    const struct location *original = &ids->from->locations.items[id];
    struct address address = original->address;
    address.module = translate_module(ids, address.module);
    if (ids->adjust_addresses) {
        address.offset = address_adjust(address, address.offset);
        address.role = ROLE_INSTRUCTION;
    }
    uint32_t copy =
        profile_add_named_location(ids->into, address, ids->frames.items, ids->frames.count);
    struct location *location = &ids->into->locations.items[copy];
    if (!location->runtime_address && !ids->adjust_addresses)
        location->runtime_address = original->runtime_address;
    if (!location->link_address)
        location->link_address = original->link_address;
    ids->frames.count = 0;
    return copy;
}

uint32_t translate_frames(struct translation *ids, uint32_t location, struct ids frames)
{
    for (size_t i = 0; i < frames.count; i++)
        push_frame(ids, frames.items[i]);
    return copy_location(ids, location);
}

uint32_t translate_new_location(struct translation *ids, uint32_t location)
{
    const struct location *original = &ids->from->locations.items[location];
    for (uint32_t i = 0; i < original->frame_count; i++)
        push_frame(ids, original->first_frame + i);
    return ids->locations[location] = copy_location(ids, location);
}

void translate_events(const struct translation *ids, const uint32_t *rows, double sign)
{
    const struct timeline *from = &ids->from->timeline;
    struct timeline *into = &ids->into->timeline;
    uint32_t metrics[MAX_METRICS];
    for (size_t id = 0; id < ids->from->metrics.count; id++)
        metrics[id] = profile_find_metric(ids->into, ids->from->metrics.items[id].name);
    array_each (event, &from->events) {
        struct event copy = *event;
        copy.row = rows[event->row];
        copy.metric = metrics[event->metric];
        copy.weight *= (float)sign;
        if (copy.row != NO_ID && metrics[event->metric] != NO_ID)
            array_push(&into->events, copy);
    }
    into->begin = from->begin;
    into->end = MAX(into->end, from->end);
    into->is_thinned |= from->is_thinned;
}
