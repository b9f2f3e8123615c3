#include "analysis/view/nodes.h"

#include <inttypes.h>

#include "base/files.h"

static const char *keep_name(struct view *view, char *name)
{
    const char *kept = string_pool_add(&view->names, text_of(name));
    free(name);
    return kept;
}

static const char *module_of(const struct view *view, const struct frame *frame)
{
    const struct profile *profile = view->profile;
    uint32_t module = profile->locations.items[frame->location].address.module;
    return module == NO_ID ? profile->functions.items[frame->function].module
                           : profile->modules.items[module].name;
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

static struct node_key key_of(const struct view *view, uint32_t id)
{
    const struct frame *frame = &view->profile->frames.items[id];
    const char *file = frame_file(view->profile, frame);
    switch (view->options.granularity) {
    case BY_FUNCTION:
        return (struct node_key){.function = view_function(view, id)};
    case BY_FILE:
        return (struct node_key){.text = file ? file : module_of(view, frame), .line = !file};
    case BY_MODULE:
        return (struct node_key){.text = module_of(view, frame)};
    case BY_LINE:
        return (struct node_key){file, 0, view_function(view, id), frame->line};
    default:
        return (struct node_key){file, address_of(&view->profile->locations.items[frame->location]),
                                 view_function(view, id), frame->line};
    }
}

static struct node describe_node(struct view *view, struct node_key key, uint32_t frame)
{
    enum granularity granularity = view->options.granularity;
    struct node node = {.module = module_of(view, &view->profile->frames.items[frame]),
                        .function = NO_ID,
                        .frame = frame};
    if (granularity == BY_MODULE) {
        node.name = node.module ? node.module : "[unknown]";
    } else if (granularity == BY_FILE) {
        node.file = key.line ? NULL : key.text;
        node.name =
            node.file
                ? node.file
                : keep_name(view, string_format("[%s]", node.module ? node.module : "unknown"));
    } else {
        const struct function *function = &view->profile->functions.items[key.function];
        node.function = key.function;
        node.name = function->name;
        node.file = granularity == BY_FUNCTION ? function->file : key.text;
        node.line = key.line;
        if (node.file && node.line)
            node.name = keep_name(
                view, string_format("%s %s:%u", node.name, path_base(node.file), node.line));
        AUTO_FREE char *own_offset =
            function->is_unknown ? string_format("+0x%" PRIx64, key.address) : NULL;
        if (key.address && !(own_offset && text_ends_with(text_of(node.name), own_offset)))
            node.name = keep_name(view, string_format("0x%" PRIx64 " %s", key.address, node.name));
    }
    return node;
}

void assign_nodes(struct view *view)
{
    AUTO_FREE struct key_table table = {0};
    AUTO(index_deinit) struct index index = {0};
    array_reserve(&table.keys, 1);
    view->node_of_frame = ids_create(view->profile->frames.count);
    for (uint32_t frame = 0; frame < view->profile->frames.count; frame++) {
        struct node_key key = table.wanted = key_of(view, frame);
        uint64_t hash = hash_add(hash_word((uintptr_t)key.text), key.address);
        hash = hash_add(hash, map_pair(key.line, key.function));
        uint32_t node = index_intern(&index, hash, key_matches, &table, view->nodes.count);
        if (node == view->nodes.count) {
            array_push(&table.keys, key);
            struct node described = describe_node(view, key, frame);
            array_push(&view->nodes, described);
        }
        view->node_of_frame[frame] = node;
    }
}
