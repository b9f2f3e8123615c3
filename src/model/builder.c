#include "model/builder.h"

#include <limits.h>

#include "base/containers/sort.h"
#include "base/files.h"

/* A candidate row and the profile to compare it with. */
struct key {
    const struct profile *profile;
    const void *row;
    const struct frame *frames;
    size_t frame_count;
};

static uint64_t hash_string(uint64_t hash, const char *interned)
{
    return hash_add(hash, (uintptr_t)interned);
}

const char *profile_string(struct profile *profile, const char *string)
{
    return string && *string ? string_pool_add(&profile->strings, text_of(string)) : NULL;
}

const char *profile_text(struct profile *profile, struct text text)
{
    text.length = text.length ? strnlen(text.data, text.length) : 0;
    return text.length ? string_pool_add(&profile->strings, text) : NULL;
}

/* Rebuilds a table of `rows` x `width` from the listed columns; NO_ID gives zeros. */
static void select_columns(double_array *table, size_t rows, size_t width, struct ids columns)
{
    AUTO_FREE double *old = table->items;
    *table = (double_array){0};
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < columns.count; i++)
            array_push(table, columns.items[i] == NO_ID ? 0 : old[row * width + columns.items[i]]);
}

static void select_values(struct profile *profile, struct ids columns)
{
    struct samples *samples = &profile->samples;
    select_columns(&samples->values, samples->rows.count, samples->metric_count, columns);
    if (profile->evidence != EVIDENCE_COUNTED_ARCS)
        select_columns(&profile->arc_costs, profile->arcs.count, samples->metric_count, columns);
    samples->metric_count = columns.count;
}

uint32_t profile_add_metric(struct profile *profile, const char *name, enum unit unit)
{
    size_t id = profile->metrics.count;
    AUTO_FREE uint32_t *columns = ids_in_order(id + 1);
    columns[id] = NO_ID;
    select_values(profile, (struct ids){columns, id + 1});
    const char *interned = string_pool_add(&profile->strings, text_of(name));
    array_push(&profile->metrics, (struct metric){.name = interned, .unit = unit});
    return (uint32_t)id;
}

static void select_events(struct profile *profile, struct ids metrics)
{
    AUTO_FREE uint32_t *new_ids = ids_create(profile->metrics.count);
    for (uint32_t i = 0; i < metrics.count; i++)
        new_ids[metrics.items[i]] = i;
    size_t kept = 0;
    array_each (event, &profile->timeline.events) {
        if (new_ids[event->metric] == NO_ID)
            continue;
        event->metric = new_ids[event->metric];
        profile->timeline.events.items[kept++] = *event;
    }
    profile->timeline.events.count = kept;
}

void profile_select_metrics(struct profile *profile, struct ids metrics)
{
    select_values(profile, metrics);
    select_events(profile, metrics);
    AUTO_FREE struct metric *old = profile->metrics.items;
    uint32_t old_default = profile->default_metric;
    memset(&profile->metrics, 0, sizeof profile->metrics);
    profile->default_metric = 0;
    for (uint32_t i = 0; i < metrics.count; i++) {
        array_push(&profile->metrics, old[metrics.items[i]]);
        if (metrics.items[i] == old_default)
            profile->default_metric = i;
    }
}

static bool module_matches(const void *opaque, uint32_t id)
{
    const struct key *key = opaque;
    const struct module *a = key->row;
    const struct module *b = &key->profile->modules.items[id];
    return a->build_id == b->build_id && (a->build_id || a->path == b->path);
}

uint32_t profile_add_module(struct profile *profile, struct module module)
{
    struct key key = {.profile = profile, .row = &module};
    uint64_t hash = hash_string(0, module.build_id ? module.build_id : module.path);
    uint32_t id =
        index_intern(&profile->module_index, hash, module_matches, &key, profile->modules.count);
    if (id < profile->modules.count) {
        profile->modules.items[id].is_main |= module.is_main;
        return id;
    }
    if (!module.name && module.path)
        module.name = profile_string(profile, path_base(module.path));
    if (!module.name)
        module.name = profile_string(profile, module.is_main ? "program" : "[anonymous]");
    /* The name is copied into that of every unnamed address, and no real file's is longer. */
    if (is_longer_than(module.name, NAME_MAX)) {
        AUTO_FREE char *shortened =
            string_format("%.*s...", NAME_MAX - (int)strlen("..."), module.name);
        module.name = profile_string(profile, shortened);
    }
    array_push(&profile->modules, module);
    return id;
}

static bool function_matches(const void *opaque, uint32_t id)
{
    const struct key *key = opaque;
    const struct function *a = key->row;
    const struct function *b = &key->profile->functions.items[id];
    return a->linkage_name == b->linkage_name && a->module == b->module &&
           a->is_local == b->is_local && (!a->is_local || a->file == b->file);
}

uint32_t profile_add_function(struct profile *profile, struct function function)
{
    if (!function.name)
        function.name = function.linkage_name;
    if (!function.name) {
        function.name = profile_string(profile, "[unknown]");
        function.is_unknown = true;
    }
    if (!function.linkage_name)
        function.linkage_name = function.name;

    struct key key = {.profile = profile, .row = &function};
    uint64_t hash = hash_string(hash_string(0, function.linkage_name), function.module);
    hash = hash_string(hash, function.is_local ? function.file : NULL);
    uint32_t id = index_intern(&profile->function_index, hash, function_matches, &key,
                               profile->functions.count);
    function.origin = id;
    if (id == profile->functions.count)
        array_push(&profile->functions, function);

    struct function *known = &profile->functions.items[id];
    if (!known->file) {
        known->file = function.file;
        known->start_line = function.start_line;
    }
    return id;
}

static bool location_matches(const void *opaque, uint32_t id)
{
    const struct key *key = opaque;
    const struct address *address = key->row;
    const struct location *known = &key->profile->locations.items[id];
    if (known->address.offset != address->offset || known->address.module != address->module ||
        known->address.space != address->space || known->address.role != address->role)
        return false;
    if (key->frame_count && key->frame_count != known->frame_count)
        return false;
    for (size_t i = 0; i < key->frame_count; i++) {
        const struct frame *a = &key->frames[i];
        const struct frame *b = &key->profile->frames.items[known->first_frame + i];
        if (a->function != b->function || a->line != b->line || a->file != b->file ||
            a->start_line != b->start_line || a->column != b->column ||
            a->is_folded != b->is_folded)
            return false;
    }
    return true;
}

static uint64_t hash_address(struct address address)
{
    return hash_add(hash_word(address.offset), map_pair(address.module, address.role));
}

uint32_t profile_add_named_location(struct profile *profile, struct address address,
                                    const struct frame *frames, size_t count)
{
    struct key key = {profile, &address, frames, count};
    uint64_t hash = hash_address(address);
    for (size_t i = 0; i < count; i++) {
        const struct frame *frame = &frames[i];
        hash = hash_string(hash_add(hash, map_pair(frame->function, frame->line)), frame->file);
        hash = hash_add(hash, map_pair(frame->start_line, frame->column));
    }
    uint32_t id = index_intern(&profile->location_index, hash, location_matches, &key,
                               profile->locations.count);
    if (id == profile->locations.count) {
        array_push(&profile->locations, (struct location){.address = address});
        profile_name_location(profile, id, frames, count);
    }
    return id;
}

uint32_t profile_add_location(struct profile *profile, struct address address)
{
    return profile_add_named_location(profile, address, NULL, 0);
}

void profile_add_locations(struct profile *profile, const struct address *addresses, size_t count,
                           uint32_t *ids)
{
    enum { LOOKAHEAD = 12 };
    const struct index *index = &profile->location_index;
    for (size_t i = 0; i < count; i++) {
        if (index->count && count - i > 2 * (size_t)LOOKAHEAD) {
            size_t mask = index->capacity - 1;
            const struct address *coming = &addresses[i + LOOKAHEAD];
            __builtin_prefetch(&index->slots[hash_address(coming[LOOKAHEAD]) & mask]);
            uint64_t hash = hash_address(*coming);
            struct index_slot slot = index->slots[hash & mask];
            if (slot.id_plus_one && slot.hash == (uint32_t)hash)
                __builtin_prefetch(&profile->locations.items[slot.id_plus_one - 1]);
        }
        ids[i] = profile_add_location(profile, addresses[i]);
    }
}

uint32_t profile_add_frame_location(struct profile *profile, struct frame frame)
{
    return profile_add_named_location(profile, (struct address){.module = NO_ID}, &frame, 1);
}

void profile_name_location(struct profile *profile, uint32_t location, const struct frame *frames,
                           size_t count)
{
    profile->locations.items[location].first_frame = (uint32_t)profile->frames.count;
    profile->locations.items[location].frame_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        array_push(&profile->frames, frames[i]);
        array_last(&profile->frames).location = location;
    }
}

static bool label_matches(const void *opaque, uint32_t id)
{
    const struct key *key = opaque;
    const struct label *a = key->row;
    const struct label *b = &key->profile->labels.items[id];
    return a->key == b->key && a->text == b->text && a->number == b->number && a->unit == b->unit;
}

uint32_t profile_add_label(struct profile *profile, struct label label)
{
    if (!label.key)
        label.key = profile_string(profile, "[unnamed]");
    struct key key = {.profile = profile, .row = &label};
    uint64_t hash =
        hash_string(hash_string(hash_word((uint64_t)label.number), label.key), label.text);
    uint32_t id = index_intern(&profile->label_index, hash_string(hash, label.unit), label_matches,
                               &key, profile->labels.count);
    if (id == profile->labels.count)
        array_push(&profile->labels, label);
    return id;
}

static int by_id(const void *context, uint32_t a, uint32_t b)
{
    (void)context;
    return COMPARE(a, b);
}

uint32_t profile_add_label_set(struct profile *profile, uint32_t *labels, size_t count)
{
    if (!count)
        return NO_LABELS;
    sort_ids(labels, count, by_id, NULL);
    return sequences_intern(&profile->label_sets, (struct ids){labels, count});
}

uint32_t profile_add_mark(struct profile *profile, const char *name)
{
    struct function mark = {.name = profile_string(profile, name)};
    return profile_add_frame_location(
        profile, (struct frame){.function = profile_add_function(profile, mark)});
}

uint32_t profile_add_sample(struct profile *profile, struct ids stack, uint32_t labels,
                            const double *values)
{
    uint32_t nowhere = stack.count ? NO_ID : profile_add_no_stack(profile);
    return samples_add(&profile->samples, stack.count ? stack : (struct ids){&nowhere, 1}, labels,
                       values);
}

uint32_t profile_add_no_stack(struct profile *profile)
{
    struct function nowhere = {.name = profile_string(profile, NO_STACK_MARK), .is_unknown = true};
    struct frame frame = {.function = profile_add_function(profile, nowhere)};
    return profile_add_frame_location(profile, frame);
}

void profile_add_arc(struct profile *profile, struct arc arc, const double *costs)
{
    array_push(&profile->arcs, arc);
    for (size_t metric = 0; costs && metric < profile->metrics.count; metric++)
        array_push(&profile->arc_costs, costs[metric]);
}

static bool histogram_matches(const void *opaque, uint32_t id)
{
    const struct key *key = opaque;
    return histogram_same_shape(key->row, &key->profile->histograms.items[id]);
}

void profile_add_histogram(struct profile *profile, const struct histogram *histogram)
{
    struct key key = {.profile = profile, .row = histogram};
    uint64_t hash = hash_add(hash_word(histogram->low), histogram->high);
    hash = hash_add(hash, map_pair(histogram->bin_count, histogram->rate));
    hash = hash_add(hash, map_pair(histogram->module, histogram->scale));
    hash = hash_add(hash, hash_bytes(histogram->dimension, strlen(histogram->dimension)));
    uint32_t id = index_intern(&profile->histogram_index, hash, histogram_matches, &key,
                               profile->histograms.count);
    if (id == profile->histograms.count) {
        struct histogram empty = *histogram;
        memset(&empty.bins, 0, sizeof empty.bins);
        array_push(&profile->histograms, empty);
    }
    histogram_add(&profile->histograms.items[id], histogram);
}

void profile_add_comment(struct profile *profile, const char *comment)
{
    if (!*comment || profile->comments.count == MAX_COMMENTS)
        return;
    const char *interned = profile_string(profile, comment);
    array_each (known, &profile->comments)
        if (*known == interned)
            return;
    array_push(&profile->comments, interned);
}

/* A fleet's hosts each bring their own. Which ones stay must not depend on their order. */
void profile_add_caveat(struct profile *profile, struct warning warning)
{
    enum { MAX_OF_A_KIND = 5 };
    if (!warning_is_saved(warning.code) || !*warning.message)
        return;
    struct warning *last = NULL;
    size_t count = 0;
    array_each (known, &profile->caveats) {
        if (known->code != warning.code)
            continue;
        if (strcmp(known->message, warning.message) == 0)
            return;
        last = last && strcmp(last->message, known->message) > 0 ? last : known;
        count++;
    }
    if (count < MAX_OF_A_KIND)
        array_push(&profile->caveats,
                   (struct warning){warning.code, profile_string(profile, warning.message)});
    else if (strcmp(warning.message, last->message) < 0)
        last->message = profile_string(profile, warning.message);
}

void profile_add_origin(struct profile *profile, const char *name, const char *format)
{
    if (profile->origins.count < MAX_ORIGINS) {
        struct origin origin = {string_pool_add(&profile->strings, text_of(name)), format};
        array_push(&profile->origins, origin);
    }
    profile->origin_count++;
}

void profile_rewrite_stacks(struct profile *profile, stack_rewriter *rewrite, void *context)
{
    AUTO(samples_deinit) struct samples old = profile->samples;
    AUTO_FREE uint32_t *rows = ids_create(old.rows.count);
    AUTO_FREE id_array stack = {0};
    profile->samples = (struct samples){.metric_count = old.metric_count};
    for (size_t row = 0; row < old.rows.count; row++) {
        struct ids recorded = samples_stack(&old, row);
        array_resize(&stack, recorded.count);
        memcpy(stack.items, recorded.items, recorded.count * sizeof *stack.items);
        rewrite(context, old.rows.items[row].labels, &stack);
        rows[row] = profile_add_sample(profile, IDS_OF(&stack), old.rows.items[row].labels,
                                       samples_values(&old, row));
    }
    timeline_move_rows(&profile->timeline, rows);
}
