#include "symbols/dwarf/line_table.h"

#include <dwarf.h>

#include "base/containers/search.h"
#include "base/containers/sort.h"
#include "base/files.h"
#include "symbols/dwarf/die_walk.h"
#include "symbols/dwarf/line_program.h"

struct table_reader {
    struct line_table *table;
    struct effort effort;
    ARRAY(struct keyed_id) edges; /* the addresses at which inlined calls begin and end */
};

/* In version 5, which has a file 0, GNU's tools join a relative unit folder to itself: ././a.c. */
static uint32_t intern_path(struct table_reader *reader, const struct line_program *program,
                            uint32_t file)
{
    AUTO_FREE char *path = line_program_path(program, file);
    if (!path)
        return NO_ID;
    bool repeats_folder = path[0] != '/' && program->unit_directory &&
                          program->files.items[0].name[0] && !program->files.items[file].directory;
    AUTO_FREE char *repeated = repeats_folder ? path_join(program->unit_directory, path) : NULL;
    struct text whole = text_of(repeated ? repeated : path);
    effort_spend(&reader->effort, whole.length);
    return string_pool_id(&reader->table->files, whole);
}

static void read_rows(struct table_reader *reader, const struct dwarf_file *dwarf,
                      struct line_origin origin)
{
    AUTO(line_program_deinit) struct line_program program;
    line_program_init(&program, dwarf, origin, &reader->effort);
    AUTO_FREE uint32_t *ids = ids_create(program.files.count);
    line_program_afford_rows(&program, &reader->effort);
    for (struct line_row row; line_program_next(&program, &row) &&
                              effort_spend(&reader->effort, sizeof(struct line_extent));) {
        if (row.address == row.end || !row.line || row.file >= program.files.count)
            continue;
        if (ids[row.file] == NO_ID)
            ids[row.file] = intern_path(reader, &program, row.file);
        if (ids[row.file] != NO_ID)
            array_push(&reader->table->ranges,
                       (struct line_extent){row.address, row.end, ids[row.file], row.line});
    }
}

static void add_edges(struct table_reader *reader, Dwarf_Die *call)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; effort_spend(&reader->effort, EFFORT_OF_RANGE) &&
                             (next = dwarf_ranges(call, next, &base, &start, &end)) > 0;) {
        array_push(&reader->edges, (struct keyed_id){start});
        array_push(&reader->edges, (struct keyed_id){end});
    }
}

static void find_edges(struct table_reader *reader, Dwarf_Die *unit)
{
    AUTO(die_walk_deinit) struct die_walk walk = {0};
    die_walk_enter(&walk, unit, 0);
    for (struct die_visit at; die_walk_next(&walk, &at);) {
        int tag = dwarf_tag(&at.die);
        if (tag == DW_TAG_inlined_subroutine)
            add_edges(reader, &at.die);
        if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_subprogram || tag_groups_code(tag))
            die_walk_enter(&walk, &at.die, 0);
    }
}

static void sort_and_split(struct line_table *table, struct keyed_id *edges, size_t edge_count)
{
    size_t count = table->ranges.count;
    AUTO_FREE struct line_extent *recorded = table->ranges.items;
    AUTO_FREE struct keyed_id *order = allocate(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed_id){recorded[i].start, i};
    sort_keyed_ids(order, count);
    sort_keyed_ids(edges, edge_count);

    memset(&table->ranges, 0, sizeof table->ranges);
    for (size_t i = 0, edge = 0; i < count; i++) {
        struct line_extent rest = recorded[order[i].id];
        if (i + 1 < count)
            rest.end = MIN(rest.end, order[i + 1].key);
        for (; edge < edge_count && edges[edge].key < rest.end; edge++) {
            uint64_t cut = edges[edge].key;
            if (cut > rest.start)
                array_push(&table->ranges,
                           (struct line_extent){rest.start, cut, rest.file, rest.line});
            rest.start = MAX(rest.start, cut);
        }
        if (rest.start < rest.end)
            array_push(&table->ranges, rest);
    }
}

void line_table_read(struct line_table *table, const struct binary *binary, bool split_at_inlining)
{
    if (!binary_with_dwarf(binary))
        return;
    AUTO(dwarf_file_deinit) struct dwarf_file dwarf = {.binary = binary};
    dwarf_files_load(&dwarf, 1, 0);
    AUTO(dwarf_handle_close) struct dwarf_handle handle = {0};
    dwarf_handle_open(&handle, &dwarf);

    AUTO(map_deinit) struct map programs_read = {0};
    struct table_reader reader = {table, effort_for(dwarf_file_size(&dwarf), 0)};
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type;
    while (handle.dwarf &&
           dwarf_get_units(handle.dwarf, unit, &unit, NULL, &type, &die, NULL) == 0) {
        bool has_code = type == DW_UT_compile || type == DW_UT_skeleton;
        struct line_origin origin = line_origin_of(&dwarf.own, has_code ? &die : NULL);
        if (!origin.sections || map_get(&programs_read, origin.offset) != NO_ID)
            continue;
        *map_slot(&programs_read, origin.offset) = 0;
        read_rows(&reader, &dwarf, origin);
        if (split_at_inlining)
            find_edges(&reader, &die);
    }
    if (effort_exhausted(&reader.effort))
        line_table_deinit(table);
    else
        sort_and_split(table, reader.edges.items, reader.edges.count);
    table->fault = effort_exhausted(&reader.effort) ? EFFORT_FAULT : dwarf_file_fault(&dwarf);
    free(reader.edges.items);
}

void line_table_deinit(struct line_table *table)
{
    free(table->ranges.items);
    string_pool_deinit(&table->files);
    *table = (struct line_table){0};
}

const struct line_extent *line_table_find(const struct line_table *table, uint64_t address)
{
    const struct line_extent *ranges = table->ranges.items;
    size_t next = FIRST_WHERE(at, table->ranges.count, ranges[at].end > address);
    return next < table->ranges.count && ranges[next].start <= address ? &ranges[next] : NULL;
}
