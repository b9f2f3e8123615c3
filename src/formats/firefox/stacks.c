#include "formats/firefox/stacks.h"

#include <ctype.h>
#include <limits.h>

#include "formats/mapping.h"
#include "formats/named.h"

struct tree_builder {
    struct profile *profile;
    const struct firefox_file *file;
    const struct firefox_tables *tables;
    struct map module_of_library;
    ARRAY(struct frame) frames;
};

static void builder_deinit(struct tree_builder *builder)
{
    map_deinit(&builder->module_of_library);
    free(builder->frames.items);
}

static const char *string_at(const struct tree_builder *builder, uint32_t index)
{
    const string_array *own = &builder->tables->strings;
    const string_array *strings = own->count ? own : &builder->file->shared.strings;
    return index < strings->count ? strings->items[index] : NULL;
}

/* That of a Windows program is its time stamp and size, and so no build ID. */
static const char *build_id_of(struct profile *profile, const struct library *library)
{
    enum { LONGEST = 128 };
    const char *id = library->code_id;
    if (!id || is_longer_than(id, LONGEST) || id[strspn(id, "0123456789abcdefABCDEF")] ||
        is_longer_than(library->path, PATH_MAX) || (library->path && strchr(library->path, '\\')))
        return NULL;
    AUTO_FREE char *lower = string_copy(id);
    for (char *digit = lower; *digit; digit++)
        *digit = (char)tolower((unsigned char)*digit);
    return profile_string(profile, lower);
}

static uint32_t module_of(struct tree_builder *builder, uint32_t frame)
{
    const struct firefox_tables *tables = builder->tables;
    uint32_t resource = cell(tables, FUNCTION_RESOURCE, cell(tables, FRAME_FUNCTION, frame));
    uint32_t index = tables->columns[FRAME_LIBRARY].count
                         ? cell(tables, FRAME_LIBRARY, frame)
                         : cell(tables, RESOURCE_LIBRARY, resource);
    const struct firefox_tables *owner = tables->libraries.count ? tables : &builder->file->shared;
    if (index >= owner->libraries.count)
        return NO_ID;
    uint32_t *module = map_slot(&builder->module_of_library, index);
    if (*module == NO_ID) {
        const struct library *library = &owner->libraries.items[index];
        const char *name = is_longer_than(library->name, NAME_MAX) ? NULL : library->name;
        *module = profile_add_module(builder->profile,
                                     (struct module){library->path ? library->path : name,
                                                     build_id_of(builder->profile, library), name});
    }
    return *module;
}

/* Until it is symbolicated, a function's name is its address. */
static bool is_address(const char *name, uint64_t *address)
{
    if (!name || !starts_with(name, "0x") || is_longer_than(name, strlen("0x") + 16))
        return false;
    struct text text = text_of(name);
    return text_take_hex(&text, address) && !text.length;
}

static struct frame read_frame(struct tree_builder *builder, uint32_t row, uint32_t module)
{
    struct profile *profile = builder->profile;
    const struct firefox_tables *tables = builder->tables;
    uint32_t function = cell(tables, FRAME_FUNCTION, row);
    uint32_t file =
        cell(&builder->file->shared, SOURCE_FILE_NAME, cell(tables, FUNCTION_SOURCE, function));
    file = file == NO_ID ? cell(tables, FUNCTION_FILE_NAME, function) : file;
    uint32_t start = cell(tables, FUNCTION_LINE, function), line = cell(tables, FRAME_LINE, row);
    struct function named = {.name = string_at(builder, cell(tables, FUNCTION_NAMED, function)),
                             .module = module == NO_ID ? NULL : profile->modules.items[module].name,
                             .file = source_path(profile, string_at(builder, file)),
                             .start_line = start == NO_ID ? 0 : start,
                             .is_local = true};
    return (struct frame){profile_add_function(profile, named), line == NO_ID ? 0 : line,
                          named.file};
}

/* An inlined call is a stack of its own in the file. Here it joins its host, and takes its place.
 */
static struct tree_link link_frame(struct tree_builder *builder, const struct stack_tree *tree,
                                   uint32_t frame, uint32_t parent)
{
    struct profile *profile = builder->profile;
    const struct firefox_tables *tables = builder->tables;
    uint32_t module = module_of(builder, frame), offset = cell(tables, FRAME_ADDRESS, frame);
    struct address address = {.module = module};
    if (module != NO_ID && offset != NO_ID)
        address = (struct address){offset, module, ADDRESS_LOAD_RELATIVE, ROLE_INSTRUCTION};
    uint64_t named_address;
    uint32_t name = cell(tables, FUNCTION_NAMED, cell(tables, FRAME_FUNCTION, frame));
    if (is_address(string_at(builder, name), &named_address))
        return (struct tree_link){
            parent, address.space ? profile_add_location(profile, address)
                                  : mapping_locate(profile, NULL, named_address, ROLE_INSTRUCTION)};

    struct frame own = read_frame(builder, frame, module);
    builder->frames.count = 0;
    array_push(&builder->frames, own);
    uint32_t depth = cell(tables, FRAME_INLINE_DEPTH, frame);
    if (depth && depth != NO_ID && parent != NO_ID) {
        struct tree_link host = tree->nodes.items[parent].link;
        const struct location *outer = &profile->locations.items[host.location];
        if (outer->address.offset == address.offset && outer->frame_count &&
            outer->frame_count < MAX_INLINE_DEPTH) {
            for (uint32_t i = 0; i < outer->frame_count; i++)
                array_push(&builder->frames, profile->frames.items[outer->first_frame + i]);
            parent = host.parent;
        }
    }
    return (struct tree_link){
        parent,
        profile_add_named_location(profile, address, builder->frames.items, builder->frames.count)};
}

struct error *firefox_build_tree(const struct firefox_file *file,
                                 const struct firefox_tables *tables, struct stack_tree *tree)
{
    AUTO(builder_deinit) struct tree_builder builder = {tree->profile, file, tables};
    size_t count = tables->columns[STACK_FRAME].count;
    bool has_offsets = tables->columns[STACK_PREFIX_OFFSET].count;
    if (tables->columns[has_offsets ? STACK_PREFIX_OFFSET : STACK_PREFIX].count != count)
        return error_create("the stack table does not give each stack's caller");
    for (uint32_t stack = 0; stack < count; stack++) {
        uint32_t back = cell(tables, STACK_PREFIX_OFFSET, stack);
        uint32_t parent = !has_offsets ? cell(tables, STACK_PREFIX, stack)
                          : back       ? stack - MIN(back, stack + 2)
                                       : NO_ID;
        uint32_t frame = cell(tables, STACK_FRAME, stack);
        if (parent != NO_ID && parent >= stack)
            return error_create("stack %u: its caller does not come before it", stack);
        if (frame >= tables->columns[FRAME_FUNCTION].count)
            return error_create("stack %u refers to a frame that the file does not have", stack);
        stack_tree_add(tree, link_frame(&builder, tree, frame, parent));
        TRY(budget_spend_frames(builder.frames.count));
    }
    return NULL;
}
