#include "formats/memory_map.h"

#include "base/files.h"

void memory_map_deinit(struct memory_map *map)
{
    free(map->mappings.items);
    map_deinit(&map->known_returns);
}

struct map_line {
    struct mapping mapping;
    bool executable;
    uint64_t inode;
    struct text path;
};

/* START-END perms OFFSET dev inode PATH, or START-END: PATH */
static bool parse_line(struct text text, struct map_line *line)
{
    *line = (struct map_line){.mapping.space = ADDRESS_LOAD_RELATIVE, .executable = true};
    if (!text_take_hex(&text, &line->mapping.start) || !text_take(&text, "-") ||
        !text_take_hex(&text, &line->mapping.end))
        return false;
    if (!text_take(&text, ":")) {
        struct text permissions = text_take_word(&text);
        if (permissions.length != 4 || !text_take_hex(&text, &line->mapping.offset))
            return false;
        text_take_word(&text);
        if (!text_take_u64(&text, &line->inode))
            return false;
        line->executable = permissions.data[2] == 'x';
        line->mapping.space = ADDRESS_FILE_OFFSET;
    }
    line->path = text_trim(text);
    return true;
}

static bool is_library(const char *path)
{
    const char *name = path_base(path);
    return text_ends_with(text_of(name), ".so") || strstr(name, ".so.");
}

static uint32_t add_module(struct profile *profile, const struct map_line *line, struct text build,
                           bool *has_main)
{
    struct module module = {.inode = line->inode,
                            .map_start = line->mapping.start,
                            .map_end = line->mapping.end,
                            .map_offset = line->mapping.offset};
    struct text path = line->path;
    module.deleted = text_ends_with(path, " (deleted)");
    path.length -= module.deleted ? strlen(" (deleted)") : 0;
    if (!build.length || !text_take(&path, "$build"))
        build.length = 0;
    AUTO_FREE char *expanded = string_format("%.*s%.*s", TEXT_ARGS(build), TEXT_ARGS(path));
    module.path = profile_string(profile, *expanded ? expanded : "[anonymous]");
    module.is_main = !*has_main && module.path[0] != '[' && !is_library(module.path);
    *has_main |= module.is_main;
    return profile_add_module(profile, module);
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

void memory_map_read(struct memory_map *map, struct lines *lines)
{
    struct text build = {"", 0};
    bool has_main = false;
    while (lines_next_content(lines)) {
        struct map_line line;
        if (text_starts_with(lines->line, "build=")) {
            build = text_after(lines->line, strlen("build="));
        } else if (!parse_line(lines->line, &line)) {
            lines_skip(lines);
        } else if (line.executable && line.mapping.start < line.mapping.end) {
            line.mapping.module = add_module(map->profile, &line, build, &has_main);
            array_push(&map->mappings, line.mapping);
        }
    }
    if (map->mappings.count)
        qsort(map->mappings.items, map->mappings.count, sizeof(struct mapping), by_start);
}

bool memory_map_split(struct text text, struct text *records, struct lines *map_lines)
{
    const char *heading = text_find(text, "MAPPED_LIBRARIES:");
    if (!heading)
        heading = text_find(text, "--- Memory map: ---");
    *records = heading ? text_between(text.data, heading) : text;
    *map_lines = lines_of(text);
    while (map_lines->rest.data <= text_end(*records) && lines_next(map_lines))
        continue;
    return heading != NULL;
}

static const struct mapping *find_mapping(const struct memory_map *map, uint64_t address)
{
    size_t low = 0;
    for (size_t high = map->mappings.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (map->mappings.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < map->mappings.items[low - 1].end ? &map->mappings.items[low - 1] : NULL;
}

uint32_t memory_map_locate(struct memory_map *map, uint64_t address, enum address_role role)
{
    struct address place = {address, NO_ID, ADDRESS_UNMAPPED, role};
    const struct mapping *mapping = find_mapping(map, address_adjust(place, address));
    if (mapping)
        place = (struct address){address - mapping->start + mapping->offset, mapping->module,
                                 mapping->space, role};
    uint32_t location = profile_add_location(map->profile, place);
    map->profile->locations.items[location].runtime_address = address;
    return location;
}

bool memory_map_read_stack(struct memory_map *map, struct text addresses, id_array *stack)
{
    stack->count = 0;
    for (uint64_t address; text_take_hex(&addresses, &address);)
        array_push(stack, memory_map_locate_return(map, address));
    return !text_trim(addresses).length;
}
