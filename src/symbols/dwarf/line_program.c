#include "symbols/dwarf/line_program.h"

#include <dwarf.h>

#include "base/files.h"
#include "symbols/dwarf/cursor.h"

struct header_reader {
    struct cursor in;
    const struct dwarf_sections *sections;
    uint8_t offset_size;
};

/* A section that ends in NUL needs no search for the end of each string. */
static const char *indirect_string(struct header_reader *reader, const struct bytes *section)
{
    uint64_t offset = cursor_number(&reader->in, reader->offset_size);
    bool is_valid = offset < section->size && !section->data[section->size - 1];
    return is_valid ? (const char *)section->data + offset : "";
}

/* Reads one field of a version 5 directory or file entry, as a string or a number. */
static struct line_file read_field(struct header_reader *reader, uint64_t form,
                                   const struct dwarf_file *dwarf)
{
    struct cursor *in = &reader->in;
    const struct bytes *contents = reader->sections->contents;
    switch (form) {
    case DW_FORM_string:
        return (struct line_file){cursor_c_string(in)};
    case DW_FORM_line_strp:
        return (struct line_file){indirect_string(reader, &contents[DEBUG_LINE_STR])};
    case DW_FORM_strp:
        return (struct line_file){indirect_string(reader, &contents[DEBUG_STR])};
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_strp_sup:
        return (struct line_file){indirect_string(reader, &dwarf->alternate.contents[DEBUG_STR])};
    case DW_FORM_udata:
        return (struct line_file){NULL, cursor_uleb(in)};
    case DW_FORM_data1:
        return (struct line_file){NULL, cursor_u8(in)};
    case DW_FORM_data2:
        return (struct line_file){NULL, cursor_u16(in)};
    case DW_FORM_data4:
        return (struct line_file){NULL, cursor_u32(in)};
    case DW_FORM_data8:
        return (struct line_file){NULL, cursor_u64(in)};
    case DW_FORM_data16:
        cursor_take(in, 16);
        break;
    case DW_FORM_block:
        cursor_take(in, cursor_uleb(in));
        break;
    default:
        in->failed = true;
    }
    return (struct line_file){0};
}

/* Version 5 describes the fields of its entries before listing them. */
static void read_described_entries(struct header_reader *reader, struct line_program *program,
                                   bool are_files)
{
    struct cursor *in = &reader->in;
    uint8_t field_count = cursor_u8(in);
    struct cursor description = *in;
    for (size_t i = 0; i < 2 * (size_t)field_count; i++)
        cursor_uleb(in);
    for (uint64_t left = cursor_uleb(in); left && field_count && !cursor_failed(in); left--) {
        struct line_file entry = {""};
        struct cursor fields = description;
        for (size_t i = 0; i < field_count; i++) {
            uint64_t meaning = cursor_uleb(&fields);
            struct line_file value = read_field(reader, cursor_uleb(&fields), program->dwarf);
            if (meaning == DW_LNCT_path && value.name)
                entry.name = value.name;
            else if (meaning == DW_LNCT_directory_index)
                entry.directory = value.directory;
        }
        if (are_files)
            array_push(&program->files, entry);
        else
            array_push(&program->directories, entry.name);
    }
}

/* Before version 5, directory 0 is the unit's own and file 0 does not exist. */
static void read_plain_entries(struct cursor *in, struct line_program *program)
{
    array_push(&program->directories, program->unit_directory ? program->unit_directory : "");
    for (const char *name; *(name = cursor_c_string(in));)
        array_push(&program->directories, name);
    array_push(&program->files, (struct line_file){""});
    for (const char *name; *(name = cursor_c_string(in));) {
        array_push(&program->files, (struct line_file){name, cursor_uleb(in)});
        cursor_uleb(in); /* time */
        cursor_uleb(in); /* size */
    }
}

static void reset_state(struct line_program *program)
{
    program->state = (struct line_row){.file = 1, .line = 1};
    program->in_sequence = false;
}

static void read_header(struct header_reader *reader, struct line_program *program)
{
    struct cursor *in = &reader->in;
    uint16_t version = cursor_u16(in);
    cursor_take(in, version >= 5 ? 2 : 0); /* address and segment sizes */
    uint64_t header_size = cursor_number(in, reader->offset_size);
    struct cursor code = *in;
    cursor_take(&code, header_size);
    program->instruction_size = cursor_u8(in);
    cursor_take(in, version >= 4 ? 1 : 0); /* operations per instruction */
    cursor_u8(in);                         /* whether rows start as statements */
    program->line_base = (int8_t)cursor_u8(in);
    program->line_range = cursor_u8(in);
    program->opcode_base = cursor_u8(in);
    program->operand_counts = cursor_take(in, program->opcode_base - (uint64_t)1);
    if (cursor_failed(in) || version < 2 || version > 5 || !program->line_range)
        return;
    if (version == 5) {
        read_described_entries(reader, program, false);
        read_described_entries(reader, program, true);
    } else {
        read_plain_entries(in, program);
    }
    program->code = code;
    reset_state(program);
}

struct line_origin line_origin_of(const struct dwarf_sections *sections, Dwarf_Die *unit)
{
    Dwarf_Attribute space;
    Dwarf_Word offset;
    if (!unit || dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &space), &offset) != 0)
        return (struct line_origin){0};
    return (struct line_origin){sections, offset,
                                dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &space))};
}

void line_program_init(struct line_program *program, const struct dwarf_file *dwarf,
                       struct line_origin origin, struct effort *effort)
{
    *program = (struct line_program){.dwarf = dwarf, .unit_directory = origin.unit_directory};
    const struct dwarf_sections *sections = origin.sections;
    if (!sections || effort_exhausted(effort))
        return;
    struct cursor section = cursor_of(sections->contents[DEBUG_LINE], sections->file->encoding);
    cursor_seek(&section, origin.offset);
    struct header_reader reader = {.sections = sections};
    reader.in = cursor_dwarf_record(&section, &reader.offset_size);
    size_t start = reader.in.offset;
    read_header(&reader, program);
    effort_spend(effort, (reader.in.offset - start) * EFFORT_OF_LINE_BYTE +
                             (program->files.count + program->directories.count) *
                                 sizeof(struct line_file));
}

bool line_program_afford_rows(const struct line_program *program, struct effort *effort)
{
    return effort_spend(effort, (uint64_t)cursor_left(&program->code) * EFFORT_OF_LINE_BYTE);
}

void line_program_deinit(struct line_program *program)
{
    free(program->directories.items);
    free(program->files.items);
}

enum line_step { STEP_NOTHING, STEP_ROW, STEP_END_OF_SEQUENCE };

static enum line_step run_extended(struct line_program *program)
{
    uint64_t size = cursor_uleb(&program->code);
    struct cursor operation = program->code;
    if (!cursor_take(&program->code, size) || !size)
        return STEP_NOTHING;
    uint8_t opcode = cursor_u8(&operation);
    if (opcode == DW_LNE_set_address && size >= 2 && size <= 9)
        program->state.address = cursor_number(&operation, size - 1);
    return opcode == DW_LNE_end_sequence ? STEP_END_OF_SEQUENCE : STEP_NOTHING;
}

static uint64_t address_advance(const struct line_program *program, unsigned opcode)
{
    return (uint64_t)program->instruction_size *
           ((opcode - program->opcode_base) / program->line_range);
}

static enum line_step run_instruction(struct line_program *program)
{
    struct cursor *in = &program->code;
    struct line_row *state = &program->state;
    unsigned opcode = in->bytes.data[in->offset++];
    if (opcode >= program->opcode_base) {
        state->address += address_advance(program, opcode);
        state->line += program->line_base + (opcode - program->opcode_base) % program->line_range;
        return STEP_ROW;
    }
    switch (opcode) {
    case 0:
        return run_extended(program);
    case DW_LNS_copy:
        return STEP_ROW;
    case DW_LNS_advance_pc:
        state->address += program->instruction_size * cursor_uleb(in);
        break;
    case DW_LNS_advance_line:
        state->line += (uint32_t)cursor_sleb(in);
        break;
    case DW_LNS_set_file:
        state->file = (uint32_t)cursor_uleb(in);
        break;
    case DW_LNS_const_add_pc:
        state->address += address_advance(program, 255);
        break;
    case DW_LNS_fixed_advance_pc:
        state->address += cursor_u16(in);
        break;
    default:
        for (size_t left = program->operand_counts[opcode - 1]; left; left--)
            cursor_uleb(in);
    }
    return STEP_NOTHING;
}

bool line_program_next(struct line_program *program, struct line_row *row)
{
    while (cursor_left(&program->code)) {
        enum line_step step = run_instruction(program);
        if (step == STEP_NOTHING)
            continue;
        bool has_row = program->in_sequence && program->is_live;
        *row = program->held;
        row->end = MAX(program->state.address, row->address);
        program->held = program->state;
        if (!program->in_sequence)
            program->is_live = dwarf_is_live(program->dwarf, program->state.address);
        program->in_sequence = true;
        if (step == STEP_END_OF_SEQUENCE)
            reset_state(program);
        if (has_row)
            return true;
    }
    return false;
}

static char *join(const char *directory, const char *name)
{
    return directory && *directory && *name != '/' ? path_join(directory, name) : string_copy(name);
}

char *line_program_path(const struct line_program *program, uint64_t file)
{
    if (file >= program->files.count || !*program->files.items[file].name)
        return NULL;
    const struct line_file *entry = &program->files.items[file];
    const char *directory = entry->directory < program->directories.count
                                ? program->directories.items[entry->directory]
                                : NULL;
    const char *base = program->unit_directory;
    AUTO_FREE char *path = join(directory, entry->name);
    bool includes_base = directory && base && strcmp(directory, base) == 0;
    return join(includes_base ? NULL : base, path);
}
