#include "formats/memory_map.h"

#include "base/buffer.h"
#include "base/containers/search.h"
#include "formats/map_line.h"

enum { MAX_MAP_VARIABLES = 64, MAX_EXPANDED_MIB = 16 };

/* Systems load position-independent code above this, and link other programs below it. */
#define FIXED_PROGRAMS_END ((uint64_t)1 << 36)

struct map_variable {
    struct text name, value;
};

struct map_reader {
    struct memory_map *map;
    struct map_variable variables[MAX_MAP_VARIABLES];
    size_t variable_count, expanded_bytes;
    struct buffer path;
    bool after_huge_page;
};

void memory_map_deinit(struct memory_map *map)
{
    free(map->mappings.items);
    free(map->addresses.items);
    map_deinit(&map->known_returns);
    map_deinit(&map->known_instructions);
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

/* Replaces `path` by its expansion, which lasts until the next. False beyond the limit. */
static bool expand_path(struct map_reader *reader, struct text *path)
{
    reader->path.size = 0;
    for (struct text rest = *path; rest.length;) {
        char c = rest.data[0];
        rest = text_after(rest, 1);
        if (c == '$' && reader->expanded_bytes > (size_t)MAX_EXPANDED_MIB << 20)
            return false;
        if (c != '$' || !expand_variable(reader, &rest))
            buffer_putc(&reader->path, c);
    }
    *path = text_of(buffer_string(&reader->path));
    return true;
}

static uint32_t add_module(struct memory_map *map, const struct map_line *line)
{
    struct module module = {.build_id = profile_text(map->profile, line->build_id),
                            .inode = line->inode,
                            .map_start = line->start,
                            .map_end = line->end,
                            .map_offset = line->offset};
    module_set_mapped_path(&module, map->profile, line->path);
    if (!module.path)
        module.path = profile_string(map->profile, "[anonymous]");
    module.is_main = !map->lists_program && path_could_be_program(module.path);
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

static void add_mapping(struct map_reader *reader, struct map_line line)
{
    if (!line.executable || line.start >= line.end)
        return;
    if (!expand_path(reader, &line.path)) {
        reader->map->lines_beyond_limits++;
        return;
    }
    absorb_huge_page(reader, &line);
    struct mapping mapping = {line.start, line.end, line.offset, add_module(reader->map, &line),
                              line.space};
    array_push(&reader->map->mappings, mapping);
}

static bool read_line(struct map_reader *reader, struct text text)
{
    struct map_line line;
    struct map_variable variable;
    if (map_line_parse(text, &line))
        add_mapping(reader, line);
    else if (!map_line_parse_variable(text, &variable.name, &variable.value))
        return false;
    else if (reader->variable_count < MAX_MAP_VARIABLES)
        reader->variables[reader->variable_count++] = variable;
    else
        reader->map->lines_beyond_limits++;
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

void memory_map_warn_of_limits(const struct memory_map *map, const char *file,
                               struct warnings *warnings)
{
    if (map->lines_beyond_limits)
        warnings_add(
            warnings, WARN_SKIPPED_LINES,
            "%s: the memory map goes beyond the limit of %d variables, or of %d MiB for "
            "what they expand to, so %zu of its lines had to be skipped; spell its paths out",
            file, MAX_MAP_VARIABLES, MAX_EXPANDED_MIB, map->lines_beyond_limits);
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
    const struct mapping *mappings = map->mappings.items;
    size_t after = FIRST_WHERE(at, map->mappings.count, mappings[at].start > address);
    return after && address < mappings[after - 1].end ? &mappings[after - 1] : NULL;
}

uint32_t memory_map_locate(struct memory_map *map, uint64_t address, enum address_role role)
{
    const struct mapping *mapping =
        find_mapping(map, address_adjust((struct address){.role = role}, address));
    if (mapping || map->lists_program || address >= FIXED_PROGRAMS_END)
        return mapping_locate(map->profile, mapping, address, role);
    struct mapping program = {
        .module = profile_add_module(map->profile, (struct module){.is_main = true}),
        .space = ADDRESS_LINK_TIME};
    return mapping_locate(map->profile, &program, address, role);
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
    /* All are asked for first, so that they wait for the cache together. */
    map->addresses.count = stack->count = 0;
    for (uint64_t address; text_take_hex(&addresses, &address);) {
        map_prefetch(&map->known_returns, address);
        array_push(&map->addresses, address);
    }
    array_each (address, &map->addresses)
        array_push(stack, memory_map_locate_return(map, *address));
    return !text_trim(addresses).length;
}
