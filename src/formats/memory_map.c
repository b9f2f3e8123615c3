#include "formats/memory_map.h"

#include "base/files.h"
#include "formats/map_line.h"

/* A line that goes beyond either is skipped, with the usual warning. */
enum { MAX_MAP_VARIABLES = 64, MAX_EXPANDED_BYTES = 16 << 20 };

/* Systems load position-independent code above this, and link other programs below it. */
#define FIXED_PROGRAMS_END ((uint64_t)1 << 36)

struct map_reader {
    struct memory_map *map;
    struct {
        struct text name, value;
    } variables[MAX_MAP_VARIABLES];
    size_t variable_count, expanded_bytes;
    struct buffer path;
    bool after_huge_page;
};

void memory_map_deinit(struct memory_map *map)
{
    free(map->mappings.items);
    map_deinit(&map->known_returns);
    map_deinit(&map->known_instructions);
}

static bool can_be_program(const char *path)
{
    static const char *const endings[] = {".so", ".dll", ".dylib", ".bundle", ".node"};
    const char *name = path_base(path);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(text_of(name), endings[i]))
            return false;
    return path[0] != '[' && !strstr(name, ".so.") && !starts_with(path, "/anon_hugepage") &&
           !starts_with(path, "/memfd:") && strcmp(path, "/dev/zero") != 0;
}

/* Takes the name of a variable, the latest if it was set twice, and appends its value. */
static bool expand_variable(struct map_reader *reader, struct text *path)
{
    for (size_t i = reader->variable_count; i-- > 0;) {
        struct text name = reader->variables[i].name;
        if (path->length >= name.length && memcmp(path->data, name.data, name.length) == 0) {
            buffer_add(&reader->path, reader->variables[i].value.data,
                       reader->variables[i].value.length);
            reader->expanded_bytes += reader->variables[i].value.length;
            *path = text_after(*path, name.length);
            return true;
        }
    }
    return false;
}

static const char *expand_path(struct map_reader *reader, struct text path)
{
    reader->path.size = 0;
    while (path.length) {
        char c = path.data[0];
        path = text_after(path, 1);
        if (c != '$' || reader->expanded_bytes > MAX_EXPANDED_BYTES ||
            !expand_variable(reader, &path))
            buffer_putc(&reader->path, c);
    }
    const char *expanded = buffer_string(&reader->path);
    return *expanded ? expanded : "[anonymous]";
}

static uint32_t add_module(struct map_reader *reader, const struct map_line *line)
{
    struct memory_map *map = reader->map;
    struct module module = {.build_id = profile_text(map->profile, line->build_id),
                            .inode = line->inode,
                            .map_start = line->start,
                            .map_end = line->end,
                            .map_offset = line->offset};
    struct text path = line->path;
    module.deleted = text_ends_with(path, " (deleted)");
    path.length -= module.deleted ? strlen(" (deleted)") : 0;
    module.path = profile_string(map->profile, expand_path(reader, path));
    module.is_main = !map->lists_program && can_be_program(module.path);
    map->lists_program |= module.is_main;
    return profile_add_module(map->profile, module);
}

/* Code that was copied onto huge pages loses its file's name; the piece after it still has it. */
static void absorb_huge_page(struct map_reader *reader, struct map_line *line)
{
    if (reader->after_huge_page) {
        struct mapping *page = &array_last(&reader->map->mappings);
        uint64_t size = page->end - page->start;
        if (page->end == line->start && line->offset >= size) {
            line->start -= size;
            line->offset -= size;
            reader->map->mappings.count--;
        }
    }
    reader->after_huge_page = text_starts_with(line->path, "/anon_hugepage");
}

static bool read_line(struct map_reader *reader, struct text text)
{
    struct map_line line;
    if (map_line_parse(text, &line)) {
        if (!line.executable || line.start >= line.end)
            return true;
        if (reader->expanded_bytes > MAX_EXPANDED_BYTES && text_find(line.path, "$"))
            return false;
        absorb_huge_page(reader, &line);
        struct mapping mapping = {line.start, line.end, line.offset, add_module(reader, &line),
                                  line.space};
        array_push(&reader->map->mappings, mapping);
        return true;
    }
    struct text name;
    struct text value;
    if (!map_line_parse_variable(text, &name, &value) ||
        reader->variable_count == MAX_MAP_VARIABLES)
        return false;
    reader->variables[reader->variable_count].name = name;
    reader->variables[reader->variable_count++].value = value;
    return true;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

void memory_map_read(struct memory_map *map, struct lines *lines)
{
    struct map_reader reader = {.map = map};
    while (lines_next_content(lines))
        if (!read_line(&reader, lines->line) && !text_is(lines->line, "MAPPED_LIBRARIES:") &&
            !text_is(lines->line, "--- Memory map: ---"))
            lines_skip(lines);
    buffer_deinit(&reader.path);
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
    else if (!map->lists_program && address < FIXED_PROGRAMS_END)
        place = (struct address){address,
                                 profile_add_module(map->profile, (struct module){.is_main = true}),
                                 ADDRESS_LINK_TIME, role};
    uint32_t location = profile_add_location(map->profile, place);
    map->profile->locations.items[location].runtime_address = address;
    return location;
}

uint32_t memory_map_locate_instruction(struct memory_map *map, uint64_t address)
{
    uint32_t *location = map_slot(&map->known_instructions, address);
    if (*location == NO_ID)
        *location = memory_map_locate(map, address, ROLE_INSTRUCTION);
    return *location;
}

bool memory_map_read_stack(struct memory_map *map, struct text addresses, id_array *stack)
{
    stack->count = 0;
    for (uint64_t address; text_take_hex(&addresses, &address);)
        array_push(stack, memory_map_locate_return(map, address));
    return !text_trim(addresses).length;
}
