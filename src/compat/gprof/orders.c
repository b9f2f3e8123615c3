#include "compat/gprof/orders.h"

#include "base/escape.h"
#include "base/lines.h"
#include "compat/gprof/link_order.h"

void write_function_order(const struct routine_graph *graph, struct buffer *out)
{
    AUTO_FREE id_array ids = {0};
    routines_in_link_order(graph, &ids);
    array_each (id, &ids) {
        const char *name = graph->routines.items[*id].name;
        /* The linker makes its own stubs, and knows them by no such name. */
        if (starts_with(name, ".plt") || text_ends_with(text_of(name), "@plt"))
            continue;
        escape_plain(out, name);
        buffer_putc(out, '\n');
    }
}

struct object_map {
    struct string_pool files, functions;
    id_array file_of_function;
};

static void object_map_deinit(struct object_map *map)
{
    string_pool_deinit(&map->files);
    string_pool_deinit(&map->functions);
    free(map->file_of_function.items);
}

/* "FILE:ADDRESS TYPE NAME". FILE may be ARCHIVE:MEMBER, and an undefined name has no address. */
static void read_map_line(struct object_map *map, struct text line)
{
    const char *colon = memrchr(line.data, ':', line.length);
    if (!colon || text_starts_with(line, "nm: ") || colon + 1 == text_end(line))
        return;
    uint32_t file = string_pool_id(&map->files, text_between(line.data, colon));
    struct text rest = text_between(colon + 1, text_end(line));
    text_take_word(&rest);
    struct text type = text_take_word(&rest);
    struct text name = text_take_word(&rest);
    if (name.length && (text_is(type, "T") || text_is(type, "t") || text_is(type, "W")) &&
        string_pool_id(&map->functions, name) == map->file_of_function.count)
        array_push(&map->file_of_function, file);
}

struct error *write_file_order(const struct routine_graph *graph, struct text text,
                               struct buffer *out)
{
    AUTO(object_map_deinit) struct object_map map = {0};
    for (struct lines lines = lines_of(text); lines_next(&lines);)
        read_map_line(&map, lines.line);
    if (!map.file_of_function.count)
        return error_create("no line has the form `FILE:ADDRESS T NAME`; make the map with "
                            "`nm -A *.o`");

    AUTO_FREE id_array ids = {0};
    AUTO_FREE id_array files = {0};
    routines_in_link_order(graph, &ids);
    array_each (id, &ids) {
        uint32_t known = string_pool_id(&map.functions, text_of(graph->routines.items[*id].name));
        if (known < map.file_of_function.count)
            array_push(&files, map.file_of_function.items[known]);
    }
    for (uint32_t file = 0; file < map.files.strings.count; file++)
        array_push(&files, file);
    AUTO_FREE bool *written = allocate_zeroed(map.files.strings.count, sizeof *written);
    array_each (file, &files) {
        if (written[*file])
            continue;
        written[*file] = true;
        escape_plain(out, map.files.strings.items[*file].data);
        buffer_putc(out, '\n');
    }
    return NULL;
}
