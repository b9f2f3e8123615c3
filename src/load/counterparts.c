#include "load/counterparts.h"

#include "base/buffer.h"
#include "base/files.h"
#include "model/builder.h"

/* What two functions must share to be the same. Each rule pairs those that it leaves no choice. */
struct rule {
    bool linkage_name; /* else the demangled one, which has no hash of the build in it */
    bool module;
    int path_parts; /* of the source file, from its end */
};

enum { WHOLE_PATH = 1000, SEVERAL = NO_ID - 1 };

static const struct rule rules[] = {
    {true, true, WHOLE_PATH}, {true, true, 4},  {true, true, 3}, {true, true, 2},   {true, true, 1},
    {true, false, 1},         {false, true, 1}, {true, true, 0}, {false, false, 0},
};

struct pairing {
    struct profile *old;
    const struct profile *new;
    uint32_t *counterpart; /* by old function */
    bool *taken;           /* by new function */
};

static const char *path_end(const char *path, int parts)
{
    if (!path || !parts)
        return "";
    const char *start = path + strlen(path);
    while (start > path && (start[-1] != '/' || --parts))
        start--;
    return start;
}

/* "libz" for libz.so.1.2.13. */
static struct text module_stem(const char *name)
{
    const char *version = strstr(name, ".so.");
    return version ? text_between(name, version) : text_of(name);
}

/* The names of modules by some key. All keys are added before any is looked for. */
struct module_names {
    struct string_pool keys;
    string_array names; /* by key */
};

static void add_module_key(struct module_names *known, struct text key, const char *name)
{
    if (string_pool_id(&known->keys, key) == known->names.count)
        array_push(&known->names, name);
}

static const char *find_module_name(struct module_names *known, struct text key)
{
    uint32_t id = string_pool_id(&known->keys, key);
    return id < known->names.count ? known->names.items[id] : NULL;
}

static void module_names_deinit(struct module_names *known)
{
    string_pool_deinit(&known->keys);
    free(known->names.items);
}

/* A program may load two versions of one library, so a name that both sides have is settled. */
static void rename_modules(struct profile *old, const struct profile *new)
{
    AUTO(module_names_deinit) struct module_names of_old = {0};
    AUTO(module_names_deinit) struct module_names of_new = {0};
    array_each (module, &old->modules)
        add_module_key(&of_old, text_of(module->name), module->name);
    array_each (module, &new->modules)
        add_module_key(&of_new, text_of(module->name), module->name);
    array_each (module, &new->modules)
        if (!find_module_name(&of_old, text_of(module->name)))
            add_module_key(&of_new, module_stem(module->name), module->name);

    uint32_t main_module = profile_main_module(new);
    AUTO(map_deinit) struct map renamed = {0};
    for (uint32_t id = 0; id < old->modules.count; id++) {
        struct module *module = &old->modules.items[id];
        if (find_module_name(&of_new, text_of(module->name)))
            continue;
        const char *name = find_module_name(&of_new, module_stem(module->name));
        if (!name && module->is_main && main_module != NO_ID)
            name = new->modules.items[main_module].name;
        if (!name)
            continue;
        *map_slot(&renamed, (uintptr_t)module->name) = id;
        module->name = profile_string(old, name);
    }
    array_each (function, &old->functions) {
        uint32_t module = map_get(&renamed, (uintptr_t)function->module);
        if (module != NO_ID)
            function->module = old->modules.items[module].name;
    }
}

/* The one function of each side that has some key; else NO_ID or SEVERAL. */
struct namesakes {
    uint32_t of_side[2];
};

struct likely_pair {
    struct string_pool keys;
    ARRAY(struct namesakes) by_key;
    struct buffer key;
    /* Many functions share a file, so a key holds the id of its path's end instead of the text. */
    struct string_pool path_ends;
    struct map end_of_path;
};

static void add_candidate(struct likely_pair *candidates, const struct rule *rule,
                          const struct function *function, int side, uint32_t id)
{
    struct buffer *key = &candidates->key;
    key->size = 0;
    buffer_puts(key, rule->linkage_name ? function->linkage_name : function->name);
    buffer_putc(key, '\n');
    buffer_puts(key, rule->module && function->module ? function->module : "");
    buffer_putc(key, '\n');
    uint32_t *end = map_slot(&candidates->end_of_path, (uintptr_t)function->file);
    if (*end == NO_ID)
        *end = string_pool_id(&candidates->path_ends,
                              text_of(path_end(function->file, rule->path_parts)));
    buffer_u64(key, *end, 0);
    uint32_t slot = string_pool_id(&candidates->keys, (struct text){key->data, key->size});
    if (slot == candidates->by_key.count)
        array_push(&candidates->by_key, (struct namesakes){{NO_ID, NO_ID}});
    uint32_t *known = &candidates->by_key.items[slot].of_side[side];
    *known = *known == NO_ID ? id : SEVERAL;
}

/* Statics of one name in different files are different functions, even if each side has one. */
static bool are_distinct(const struct function *a, const struct function *b)
{
    return a->is_local && b->is_local && a->file && b->file &&
           strcmp(path_base(a->file), path_base(b->file)) != 0;
}

static void apply_rule(struct pairing *pairing, const struct rule *rule)
{
    const struct function *old = pairing->old->functions.items;
    const struct function *new = pairing->new->functions.items;
    struct likely_pair candidates = {0};
    for (uint32_t id = 0; id < pairing->old->functions.count; id++)
        if (pairing->counterpart[id] == NO_ID)
            add_candidate(&candidates, rule, &old[id], 0, id);
    for (uint32_t id = 0; id < pairing->new->functions.count; id++)
        if (!pairing->taken[id])
            add_candidate(&candidates, rule, &new[id], 1, id);
    array_each (pair, &candidates.by_key) {
        uint32_t from = pair->of_side[0];
        uint32_t to = pair->of_side[1];
        if (from < SEVERAL && to < SEVERAL && !are_distinct(&old[from], &new[to])) {
            pairing->counterpart[from] = to;
            pairing->taken[to] = true;
        }
    }
    string_pool_deinit(&candidates.keys);
    free(candidates.by_key.items);
    buffer_deinit(&candidates.key);
    string_pool_deinit(&candidates.path_ends);
    map_deinit(&candidates.end_of_path);
}

/* A line keeps its distance from the start of its function. */
static void move_lines(const struct pairing *pairing)
{
    array_each (frame, &pairing->old->frames) {
        uint32_t counterpart = pairing->counterpart[frame->function];
        const struct function *was = &pairing->old->functions.items[frame->function];
        if (counterpart == NO_ID || frame->file != was->file || !was->start_line ||
            frame->line < was->start_line)
            continue;
        uint32_t start = pairing->new->functions.items[counterpart].start_line;
        if (start)
            frame->line += start - was->start_line;
    }
}

static const char *new_file(const struct pairing *pairing, const struct map *files,
                            const char *file)
{
    uint32_t function = map_get(files, (uintptr_t)file);
    return function == NO_ID
               ? file
               : profile_string(pairing->old, pairing->new->functions.items[function].file);
}

static void rename_functions(const struct pairing *pairing)
{
    struct profile *old = pairing->old;
    AUTO(map_deinit) struct map files = {0}; /* an old file to a new function that is in it */
    for (uint32_t id = 0; id < old->functions.count; id++) {
        const char *file = old->functions.items[id].file;
        uint32_t counterpart = pairing->counterpart[id];
        const char *moved =
            counterpart == NO_ID ? NULL : pairing->new->functions.items[counterpart].file;
        if (file && moved && strcmp(path_base(file), path_base(moved)) == 0)
            *map_slot(&files, (uintptr_t)file) = counterpart;
    }
    array_each (frame, &old->frames)
        frame->file = new_file(pairing, &files, frame->file);
    for (uint32_t id = 0; id < old->functions.count; id++) {
        struct function *function = &old->functions.items[id];
        if (pairing->counterpart[id] == NO_ID) {
            function->file = new_file(pairing, &files, function->file);
            continue;
        }
        const struct function *model = &pairing->new->functions.items[pairing->counterpart[id]];
        function->linkage_name = profile_string(old, model->linkage_name);
        function->module = profile_string(old, model->module);
        function->file = profile_string(old, model->file);
        function->is_local = model->is_local;
    }
}

/*
 * The set of module names, as strings of `profile`, of which `other` has a different build. Without
 * a build ID, that is a file at another path.
 */
static void find_rebuilt(struct profile *profile, const struct profile *other, struct map *rebuilt)
{
    AUTO(map_deinit) struct map names = {0};
    AUTO(map_deinit) struct map identities = {0};
    array_each (module, &profile->modules) {
        *map_slot(&names, (uintptr_t)module->name) = 0;
        *map_slot(&identities, (uintptr_t)module->build_id) = 0;
        *map_slot(&identities, (uintptr_t)module->path) = 0;
    }
    array_each (module, &other->modules) {
        const char *name = profile_string(profile, module->name);
        const char *identity = module->build_id ? module->build_id : module->path;
        if (identity && map_get(&names, (uintptr_t)name) != NO_ID &&
            map_get(&identities, (uintptr_t)profile_string(profile, identity)) == NO_ID)
            *map_slot(rebuilt, (uintptr_t)name) = 0;
    }
}

/* False if no module was rebuilt. */
static bool pool_unnamed_code(struct profile *profile, const struct profile *other)
{
    AUTO(map_deinit) struct map rebuilt = {0};
    find_rebuilt(profile, other, &rebuilt);
    for (size_t id = 0, count = profile->functions.count; id < count; id++) {
        const char *module = profile->functions.items[id].module;
        if (!profile->functions.items[id].is_unknown ||
            map_get(&rebuilt, (uintptr_t)module) == NO_ID)
            continue;
        AUTO_FREE char *name = string_format("[%s]", module);
        uint32_t pool =
            profile_add_function(profile, (struct function){profile_string(profile, name),
                                                            .module = module, .is_unknown = true});
        profile->functions.items[id].origin = pool;
    }
    return rebuilt.count;
}

bool adopt_counterparts(struct profile *old, struct profile *new)
{
    rename_modules(old, new);
    bool are_two_builds = pool_unnamed_code(old, new);
    are_two_builds |= pool_unnamed_code(new, old);
    AUTO_FREE uint32_t *counterpart = ids_create(old->functions.count);
    AUTO_FREE bool *taken = allocate_zeroed(new->functions.count, sizeof *taken);
    struct pairing pairing = {old, new, counterpart, taken};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply_rule(&pairing, &rules[i]);
    move_lines(&pairing);
    rename_functions(&pairing);
    return are_two_builds;
}
