#include "preload/frame_rule.h"

#ifdef HAS_FRAME_RULES

#include <dwarf.h>
#include <stdbool.h>
#include <string.h>

#include "preload/system.h"

/* From the compiler's runtime. It is linked in statically, and so has no JIT's tables to lock. */
struct dwarf_eh_bases {
    void *text, *data, *function;
};
const void *_Unwind_Find_FDE(void *address, struct dwarf_eh_bases *bases);

enum { BP = 6, SP = 7, RETURN_ADDRESS = 16, WORD = 8, MOST_REMEMBERED = 4 };
/* In place of where a register was saved, which is always below the caller's stack pointer. */
enum { UNCHANGED, UNDEFINED, ELSEWHERE };

struct frame_row {
    uint64_t base; /* a register */
    int64_t size, bp_at, return_at;
};

struct frame_program {
    const uint8_t *next, *end;
    uint64_t code_unit;
    int64_t data_unit;
    uint8_t address_encoding;
    uint64_t distance; /* from the current instruction to the one asked about */
    bool has_passed, is_unusual;
    struct frame_row row, first_row, remembered[MOST_REMEMBERED];
    size_t remembered_count;
};

static uint64_t take_fixed(struct frame_program *program, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, program->next, size);
    program->next += size;
    return value;
}

static uint64_t take_number(struct frame_program *program, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *program->next++;
        value |= (uint64_t)(byte & 0x7f) << (shift & 63);
        shift += 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 && shift < 64 ? value | ~0ULL << shift : value;
}

static int64_t take_offset(struct frame_program *program, bool is_signed)
{
    return (int64_t)take_number(program, is_signed) * program->data_unit;
}

static void skip_block(struct frame_program *program)
{
    uint64_t size = take_number(program, false);
    program->next += size;
}

static void skip_address(struct frame_program *program, uint8_t encoding)
{
    static const uint8_t sizes[8] = {[DW_EH_PE_absptr] = WORD,
                                     [DW_EH_PE_udata2] = 2,
                                     [DW_EH_PE_udata4] = 4,
                                     [DW_EH_PE_udata8] = 8};
    program->next += sizes[encoding & 7];
    program->is_unusual |= !sizes[encoding & 7];
}

static void set_register(struct frame_program *program, uint64_t number, int64_t place)
{
    if (number == BP)
        program->row.bp_at = place;
    if (number == RETURN_ADDRESS)
        program->row.return_at = place;
    program->is_unusual |= number == SP;
}

static void restore_register(struct frame_program *program, uint64_t number)
{
    set_register(program, number,
                 number == BP ? program->first_row.bp_at : program->first_row.return_at);
}

static void save_register(struct frame_program *program, uint64_t number, bool is_signed)
{
    int64_t offset = take_offset(program, is_signed);
    set_register(program, number, offset < 0 ? offset : ELSEWHERE);
}

static void advance(struct frame_program *program, uint64_t units)
{
    program->has_passed = units * program->code_unit > program->distance;
    program->distance -= units * program->code_unit;
}

static void run_rare_instruction(struct frame_program *program, uint8_t code)
{
    if (code == DW_CFA_remember_state && program->remembered_count < MOST_REMEMBERED)
        program->remembered[program->remembered_count++] = program->row;
    else if (code == DW_CFA_restore_state && program->remembered_count)
        program->row = program->remembered[--program->remembered_count];
    else if (code == DW_CFA_undefined)
        set_register(program, take_number(program, false), UNDEFINED);
    else if (code == DW_CFA_same_value)
        set_register(program, take_number(program, false), UNCHANGED);
    else if (code == DW_CFA_restore_extended)
        restore_register(program, take_number(program, false));
    else if (code == DW_CFA_offset_extended || code == DW_CFA_offset_extended_sf)
        save_register(program, take_number(program, false), code == DW_CFA_offset_extended_sf);
    else if (code == DW_CFA_GNU_args_size)
        take_number(program, false);
    else
        program->is_unusual |= code != DW_CFA_nop;
}

static void run_instruction(struct frame_program *program)
{
    uint8_t code = *program->next++;
    uint8_t operand = code & 0x3f;
    switch (code > operand ? code - operand : code) {
    case DW_CFA_advance_loc:
        advance(program, operand);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(program, take_fixed(program, 1U << (code - DW_CFA_advance_loc1)));
        break;
    case DW_CFA_offset:
        save_register(program, operand, false);
        break;
    case DW_CFA_restore:
        restore_register(program, operand);
        break;
    case DW_CFA_def_cfa:
        program->row.base = take_number(program, false);
        program->row.size = (int64_t)take_number(program, false);
        break;
    case DW_CFA_def_cfa_register:
        program->row.base = take_number(program, false);
        break;
    case DW_CFA_def_cfa_offset:
        program->row.size = (int64_t)take_number(program, false);
        break;
    default:
        run_rare_instruction(program, code);
    }
}

static void run(struct frame_program *program)
{
    while (program->next < program->end && !program->has_passed && !program->is_unusual)
        run_instruction(program);
}

/* Enters a CIE or FDE, and returns the CIE that it refers to. */
static const uint8_t *enter_entry(struct frame_program *program, const uint8_t *entry)
{
    program->next = entry;
    uint64_t length = take_fixed(program, 4);
    const uint8_t *start = program->next;
    program->end = start + length;
    program->is_unusual |= length == UINT32_MAX;
    return start - take_fixed(program, 4);
}

/* Returns whether its FDEs have augmentation data. */
static bool read_common_entry(struct frame_program *program, const uint8_t *entry)
{
    enter_entry(program, entry);
    program->is_unusual |= take_fixed(program, 1) > 3; /* the version */
    const char *augmentation = (const char *)program->next;
    program->next += strlen(augmentation) + 1;
    program->code_unit = take_number(program, false);
    program->data_unit = (int64_t)take_number(program, true);
    program->is_unusual |= take_fixed(program, 1) != RETURN_ADDRESS;
    for (const char *letter = augmentation; *letter && !program->is_unusual; letter++) {
        if (*letter == 'z')
            take_number(program, false);
        else if (*letter == 'R')
            program->address_encoding = (uint8_t)take_fixed(program, 1);
        else if (*letter == 'L')
            take_fixed(program, 1);
        else if (*letter == 'P')
            skip_address(program, (uint8_t)take_fixed(program, 1));
        else
            program->is_unusual = true;
    }
    run(program);
    program->first_row = program->row;
    return *augmentation == 'z';
}

static struct frame_rule rule_of(struct frame_row row)
{
    if (row.return_at == UNDEFINED)
        return (struct frame_rule){FRAME_LAST};
    struct frame_rule rule = {row.base == SP ? FRAME_FROM_SP : FRAME_FROM_BP,
                              (uint32_t)(-row.bp_at / WORD), (uint32_t)(row.size / WORD)};
    bool fits = (row.base == SP || row.base == BP) && row.return_at == -WORD &&
                (int64_t)rule.size * WORD == row.size &&
                (int64_t)rule.saved_bp * WORD == -row.bp_at;
    return fits ? rule : (struct frame_rule){FRAME_UNUSUAL};
}

struct frame_rule frame_rule_at(uintptr_t address)
{
    struct dwarf_eh_bases bases;
    const uint8_t *entry = _Unwind_Find_FDE(pointer_to(address), &bases);
    if (!entry)
        return (struct frame_rule){FRAME_LAST};
    struct frame_program program = {.distance = address - (uintptr_t)bases.function};
    const uint8_t *common = enter_entry(&program, entry);
    bool is_augmented = !program.is_unusual && read_common_entry(&program, common);
    enter_entry(&program, entry);
    skip_address(&program, program.address_encoding);
    skip_address(&program, program.address_encoding);
    if (is_augmented)
        skip_block(&program);
    run(&program);
    return program.is_unusual ? (struct frame_rule){FRAME_UNUSUAL} : rule_of(program.row);
}

#endif
