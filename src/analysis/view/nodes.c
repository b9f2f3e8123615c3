#include "analysis/view/nodes.h"

#include <inttypes.h>

#include "base/files.h"

static const char *keep_name(struct nodes *nodes, char *name)
{
    const char *kept = string_pool_add(&nodes->names, text_of(name));
    free(name);
    return kept;
}

static const char *module_of(const struct profile *profile, const struct frame *frame)
{
    uint32_t module = profile->locations.items[frame->location].address.module;
    return module == NO_ID ? profile->functions.items[frame->function].module
                           : profile->modules.items[module].name;
}

/* The recorder's marks are in no module, but are not unknown code either. */
static const char *module_or_mark(const struct profile *profile, const struct frame *frame)
{
    const char *module = module_of(profile, frame);
    const char *name = profile->functions.items[frame->function].name;
    bool is_mark =
        !module && (strcmp(name, KERNEL_MARK) == 0 || strcmp(name, UNSAMPLED_MARK) == 0 ||
                    strcmp(name, TRUNCATED_MARK) == 0);
    return is_mark ? name : module;
}

static uint64_t address_of(const struct location *location)
{
    return location->link_address ? location->link_address
                                  : address_adjust(location->address, location->address.offset);
}

/* What tells nodes apart, with everything else zero. */
struct node_key {
    const char *text;
    uint64_t address;
    uint32_t function, line;
};

struct key_table {
    ARRAY(struct node_key) keys;
    struct node_key wanted;
};

static bool key_matches(const void *opaque, uint32_t id)
{
    const struct key_table *table = opaque;
    const struct node_key *a = &table->keys.items[id];
    const struct node_key *b = &table->wanted;
    return a->text == b->text && a->address == b->address && a->function == b->function &&
           a->line == b->line;
}

static struct node_key key_of(const struct profile *profile, const struct view_options *options,
                              uint32_t id)
{
    const struct frame *frame = &profile->frames.items[id];
    const char *file = frame_file(profile, frame);
    uint32_t function = frame_function(profile, id, options->keep_clones);
    switch (options->granularity) {
    case BY_FILE:
        return (struct node_key){.text = file ? file : module_or_mark(profile, frame),
                                 .line = !file};
    case BY_MODULE:
        return (struct node_key){.text = module_or_mark(profile, frame)};
    case BY_LINE:
        return (struct node_key){file, 0, function, frame->line};
    case BY_ADDRESS:
        return (struct node_key){file, address_of(&profile->locations.items[frame->location]),
                                 function, frame->line};
    default: /* a thread's frame is a function of its own */
        return (struct node_key){.function = function};
    }
}

const char *function_symbol(const struct function *function)
{
    const char *name = function->linkage_name;
    bool is_for_people =
        name == function->name && (strstr(name, "::") || strchr(name, ' ') || *name == '[' ||
                                   text_ends_with(text_of(name), ")"));
    return function->is_unknown || is_for_people ? NULL : name;
}

static struct node describe_node(struct nodes *nodes, const struct profile *profile,
                                 struct node_key key, uint32_t frame)
{
    enum granularity granularity = nodes->granularity;
    struct node node = {.module = module_of(profile, &profile->frames.items[frame]),
                        .function = NO_ID,
                        .frame = frame};
    if (granularity == BY_MODULE || granularity == BY_FILE) {
        node.file = granularity == BY_FILE && !key.line ? key.text : NULL;
        node.name = key.text ? key.text : "[unknown]";
        if (granularity == BY_FILE && !node.file && node.module)
            node.name = keep_name(nodes, string_format("[%s]", node.module));
    } else {
        const struct function *function = &profile->functions.items[key.function];
        node.function = key.function;
        node.name = function->name;
        node.symbol = function_symbol(function);
        node.file = granularity == BY_FUNCTION ? function->file : key.text;
        node.line = key.line;
        if (node.file && node.line)
            node.name = keep_name(
                nodes, string_format("%s %s:%u", node.name, path_base(node.file), node.line));
        AUTO_FREE char *own_offset =
            function->is_unknown ? string_format("+0x%" PRIx64, key.address) : NULL;
        if (key.address && !(own_offset && text_ends_with(text_of(node.name), own_offset)))
            node.name = keep_name(nodes, string_format("0x%" PRIx64 " %s", key.address, node.name));
    }
    return node;
}

void nodes_init(struct nodes *nodes, const struct profile *profile,
                const struct view_options *options)
{
    *nodes = (struct nodes){.granularity = options->granularity};
    AUTO_FREE struct key_table table = {0};
    AUTO(index_deinit) struct index index = {0};
    array_reserve(&table.keys, 1);
    nodes->of_frame = ids_create(profile->frames.count);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        struct node_key key = table.wanted = key_of(profile, options, frame);
        uint64_t hash = hash_add(hash_word((uintptr_t)key.text), key.address);
        hash = hash_add(hash, map_pair(key.line, key.function));
        uint32_t node = index_intern(&index, hash, key_matches, &table, nodes->count);
        if (node == nodes->count) {
            array_push(&table.keys, key);
            struct node described = describe_node(nodes, profile, key, frame);
            array_push(nodes, described);
        }
        nodes->of_frame[frame] = node;
    }
}

void nodes_deinit(struct nodes *nodes)
{
    free(nodes->items);
    free(nodes->of_frame);
    string_pool_deinit(&nodes->names);
}
