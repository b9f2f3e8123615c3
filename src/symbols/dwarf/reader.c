#include "symbols/dwarf/reader.h"

#include <dwarf.h>

Dwarf *dwarf_reader_open(struct dwarf_reader *reader)
{
    if (!reader->opened)
        dwarf_handle_open(&reader->handle, reader->file);
    reader->opened = true;
    return reader->handle.dwarf;
}

void dwarf_reader_close(struct dwarf_reader *reader)
{
    array_each (files, &reader->files) {
        line_program_deinit(&(*files)->program);
        free((*files)->paths);
        free(*files);
    }
    free(reader->files.items);
    free(reader->functions.items);
    map_deinit(&reader->files_of_unit);
    map_deinit(&reader->files_of_table);
    map_deinit(&reader->function_of_origin);
    die_tree_deinit(&reader->tree);
    dwarf_handle_close(&reader->handle);
}

/* Type units, and the thousands of partial units that dwz makes, share their line tables. */
static uint32_t read_files(struct dwarf_reader *reader, const struct dwarf_sections *sections,
                           Dwarf_CU *unit)
{
    Dwarf_Die die = {0};
    dwarf_cu_die(unit, &die, NULL, NULL, NULL, NULL, NULL, NULL);
    struct line_origin origin = line_origin_of(sections, die.addr ? &die : NULL);
    uint64_t key = hash_add(hash_add(hash_word((uintptr_t)origin.sections), origin.offset),
                            (uintptr_t)origin.unit_directory);
    uint32_t *id = map_slot(&reader->files_of_table, key);
    if (*id != NO_ID)
        return *id;
    *id = (uint32_t)reader->files.count;
    struct unit_files *files = allocate_zeroed(1, sizeof *files);
    line_program_init(&files->program, reader->file, origin, &reader->effort);
    files->paths = allocate_zeroed(files->program.files.count, sizeof *files->paths);
    array_push(&reader->files, files);
    return *id;
}

struct unit_files *dwarf_reader_files(struct dwarf_reader *reader, Dwarf_CU *unit)
{
    const Dwarf *holder = dwarf_cu_getdwarf(unit);
    bool is_alternate = holder == reader->handle.alternate;
    if (!is_alternate && holder != reader->handle.dwarf)
        unit = reader->unit; /* a .dwo file uses its skeleton's table */
    uint32_t *id = map_slot(&reader->files_of_unit, (uintptr_t)unit);
    if (*id == NO_ID)
        *id =
            read_files(reader, is_alternate ? &reader->file->alternate : &reader->file->own, unit);
    return reader->files.items[*id];
}

/* NULL for a missing or empty string. */
static const char *keep_string(struct dwarf_reader *reader, const char *string)
{
    if (!string || !*string || effort_exhausted(&reader->effort))
        return NULL;
    struct text text = text_of(string);
    effort_spend(&reader->effort, text.length);
    return string_pool_add(&reader->strings, text);
}

const char *dwarf_reader_path(struct dwarf_reader *reader, struct unit_files *files, uint64_t file)
{
    if (file >= files->program.files.count || effort_exhausted(&reader->effort))
        return NULL;
    if (!files->paths[file]) {
        AUTO_FREE char *path = line_program_path(&files->program, file);
        files->paths[file] = keep_string(reader, path);
    }
    return files->paths[file];
}

static uint32_t number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word value = 0;
    dwarf_formudata(attribute, &value);
    return (uint32_t)value;
}

/* The number belongs to the attribute's own unit, which LTO and dwz make another than the DIE's. */
static const char *file_of(struct dwarf_reader *reader, Dwarf_Attribute *attribute)
{
    if (!attribute)
        return NULL;
    return dwarf_reader_path(reader, dwarf_reader_files(reader, attribute->cu),
                             number_of(attribute));
}

static struct source_frame describe_function(struct dwarf_reader *reader, Dwarf_Die *die)
{
    Dwarf_Attribute space;
    struct source_frame frame = {.is_local = !die_inherited(die, DW_AT_external, &space)};
    const char *name = dwarf_formstring(die_inherited(die, DW_AT_linkage_name, &space));
    if (!name)
        name = dwarf_formstring(die_inherited(die, DW_AT_MIPS_linkage_name, &space));
    AUTO(buffer_deinit) struct buffer spelled = {0};
    frame.is_spelled_out = !name && frame.is_local && spell_function(&reader->tree, die, &spelled);
    if (!name)
        name = frame.is_spelled_out ? buffer_string(&spelled) : die_name(die);
    frame.name = keep_string(reader, name);
    frame.declaration_file = file_of(reader, die_inherited(die, DW_AT_decl_file, &space));
    frame.declaration_line = number_of(die_inherited(die, DW_AT_decl_line, &space));
    return frame;
}

struct source_frame dwarf_reader_describe(struct dwarf_reader *reader, Dwarf_Die *die,
                                          uintptr_t *origin)
{
    Dwarf_Die abstract = *die;
    *origin = 0;
    if (dwarf_tag(die) != DW_TAG_inlined_subroutine ||
        !die_follow(die, DW_AT_abstract_origin, &abstract))
        return describe_function(reader, die);

    *origin = (uintptr_t)abstract.addr;
    uint32_t *id = map_slot(&reader->function_of_origin, *origin);
    if (*id == NO_ID) {
        *id = (uint32_t)reader->functions.count;
        struct source_frame described = describe_function(reader, &abstract);
        array_push(&reader->functions, described);
    }
    struct source_frame frame = reader->functions.items[*id];
    Dwarf_Attribute space;
    frame.file = file_of(reader, dwarf_attr(die, DW_AT_call_file, &space));
    frame.line = number_of(dwarf_attr(die, DW_AT_call_line, &space));
    return frame;
}
