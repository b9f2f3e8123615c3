#include "compat/solaris/image.h"

#include <sys/stat.h>

#define INDIRECT_ADDRESS (UINT64_MAX - 1)

bool solaris_takes_symbol(const struct solaris_rules *rules, const struct symbol *symbol)
{
    const struct histogram *range = rules->old_prof_range;
    if (range && (symbol->binding == BINDING_WEAK || symbol->address < range->low ||
                  symbol->address > range->high))
        return false;
    /* ARM's mapping symbols only say what kind of bytes follow. */
    bool is_label = symbol->type == SYMBOL_UNTYPED && symbol->in_code && symbol->name[0] != '$';
    return (symbol->type == SYMBOL_FUNCTION || is_label) &&
           (rules->takes_locals || symbol->binding != BINDING_LOCAL);
}

/* 0 if there is none. */
static uint64_t address_of(const struct binary *binary, const char *name)
{
    array_each (symbol, &binary_with_symbols(binary)->symbols)
        if (strcmp(symbol->name, name) == 0)
            return symbol->address;
    return 0;
}

static uint64_t end_of_segments(const struct binary *binary, bool only_code)
{
    uint64_t end = 0;
    array_each (segment, &binary->segments)
        if (segment->executable || !only_code)
            end = MAX(end, segment->address + segment->memory_size);
    return end;
}

static uint64_t origin_of(const struct binary *binary)
{
    uint64_t origin = UINT64_MAX;
    array_each (segment, &binary->segments)
        if (!segment->writable)
            origin = MIN(origin, segment->address);
    return origin == UINT64_MAX ? 0 : origin;
}

static void add_marker(struct solaris_image *image, const char *name, uint64_t address)
{
    array_push(&image->graph.routines, (struct routine){.name = name,
                                                        .start = address,
                                                        .module = (uint32_t)image->modules.count,
                                                        .rank = UINT8_MAX,
                                                        .has_no_rows = true});
}

/* Markers take entry numbers, and their names decide which. Returns where <external> is. */
static uint64_t add_markers(struct solaris_image *image, const struct binary *binary)
{
    uint64_t text_end = address_of(binary, "_etext");
    if (!text_end && !image->modules.count)
        text_end = end_of_segments(binary, true);
    if (text_end) {
        add_marker(image, "_etext", text_end);
        add_marker(image, "<external>", text_end + 1);
    }
    if (image->rules.marks_indirect && !image->modules.count)
        add_marker(image, "(*)", INDIRECT_ADDRESS);
    add_marker(image, "~end", UINT64_MAX);
    return text_end + 1;
}

static void add_module(struct solaris_image *image, const char *path, const struct binary *binary,
                       uint64_t loaded_at)
{
    bool marks = image->rules.adds_markers;
    array_each (symbol, &binary_with_symbols(binary)->symbols) {
        if (!solaris_takes_symbol(&image->rules, symbol) ||
            (marks && strcmp(symbol->name, "_etext") == 0))
            continue;
        bool is_function = symbol->type == SYMBOL_FUNCTION;
        struct routine routine = {.name = symbol->name,
                                  .start = symbol->address,
                                  .module = (uint32_t)image->modules.count,
                                  .rank = (uint8_t)(4 * !is_function +
                                                    2 * (symbol->binding == BINDING_WEAK) +
                                                    (symbol->binding == BINDING_LOCAL)),
                                  .is_static = symbol->binding == BINDING_LOCAL,
                                  .is_function = is_function};
        array_push(&image->graph.routines, routine);
    }
    uint64_t external = marks ? add_markers(image, binary) : 0;
    struct solaris_module module = {path, binary, origin_of(binary), end_of_segments(binary, false),
                                    loaded_at};
    module.routines = routines_settle(&image->graph, module.end);
    if (!image->modules.count) {
        image->external = marks ? routine_at(&image->graph, module.routines, external) : NO_ID;
        image->indirect = routine_at(&image->graph, module.routines, INDIRECT_ADDRESS);
    }
    array_push(&image->modules, module);
}

static bool is_same_file(const struct binary *a, const struct binary *b)
{
    struct stat first;
    struct stat second;
    return stat(a->path, &first) == 0 && stat(b->path, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

void solaris_image_init(struct solaris_image *image, const struct profile *profile,
                        const struct bindings *bindings, struct solaris_rules rules)
{
    const struct binary *program = bindings->given.items[0];
    *image = (struct solaris_image){
        .profile = profile, .rules = rules, .module_of = ids_create(profile->modules.count)};
    add_module(image, program->path, program, origin_of(program));
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.items[id];
        const struct binary *binary = module->is_main ? NULL : bindings->of_module.items[id].binary;
        if (!binary || !binary->relocatable)
            continue;
        image->module_of[id] = is_same_file(binary, program) ? 0 : (uint32_t)image->modules.count;
        if (image->module_of[id])
            add_module(image, module->path, binary, module->map_start);
    }
}

void solaris_image_deinit(struct solaris_image *image)
{
    free(image->modules.items);
    free(image->module_of);
    routine_graph_deinit(&image->graph);
}

uint32_t solaris_routine_at(const struct solaris_image *image, uint32_t location,
                            uint64_t *link_address)
{
    const struct location *place = &image->profile->locations.items[location];
    uint32_t known =
        place->address.module == NO_ID ? NO_ID : image->module_of[place->address.module];
    const struct solaris_module *module = &image->modules.items[known == NO_ID ? 0 : known];
    uint64_t address = place->runtime_address ? place->runtime_address : place->address.offset;
    if (known != NO_ID)
        address = module->origin + place->address.offset;
    if (link_address)
        *link_address = address;
    return address < module->end ? routine_at(&image->graph, module->routines, address) : NO_ID;
}

bool *solaris_shared_names(const struct solaris_image *image, struct ids listed)
{
    bool *shared = allocate_zeroed(image->graph.routines.count, sizeof *shared);
    AUTO_FREE uint32_t *first_bearer = ids_create(listed.count);
    AUTO(string_pool_deinit) struct string_pool names = {0};
    for (size_t i = 0; i < listed.count; i++) {
        uint32_t id = listed.items[i];
        const char *name = image->graph.routines.items[id].name;
        if (!name)
            continue;
        uint32_t *first = &first_bearer[string_pool_id(&names, text_of(name))];
        if (*first == NO_ID)
            *first = id;
        else
            shared[id] = shared[*first] = true;
    }
    return shared;
}
