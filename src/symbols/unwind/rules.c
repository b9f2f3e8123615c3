#include "symbols/unwind/rules.h"

#include <dwarf.h>

#include "symbols/binary/elf_sections.h"
#include "symbols/binary/unwind_ranges.h"

#define NO_RULE (NO_ID - 1)

void rule_table_init(struct rule_table *table, const struct binary *binary,
                     const struct architecture *architecture)
{
    *table = (struct rule_table){.binary = binary,
                                 .architecture = architecture,
                                 .is_go = elf_section_named(binary, ".go.buildinfo", NULL).size,
                                 .eh_frame = dwarf_getcfi_elf(binary->elf)};
    array_each (symbol, &binary_with_symbols(binary)->symbols)
        if (symbol->type == SYMBOL_FUNCTION && strcmp(symbol->name, "main") == 0)
            table->main = (struct extent){symbol->address, symbol->address + symbol->size};
}

void rule_table_deinit(struct rule_table *table)
{
    dwarf_cfi_end(table->eh_frame);
    dwarf_handle_close(&table->debug_frame);
    dwarf_file_deinit(&table->debug_file);
    map_deinit(&table->rule_of_address);
    free(table->rules.items);
    free(table->recipes.items);
    free(table->operations.items);
    free(table->functions.items);
}

static Dwarf_CFI *debug_frame_of(struct rule_table *table)
{
    if (!table->debug_file.binary) {
        table->debug_file = (struct dwarf_file){table->binary, .for_unwinding = true};
        dwarf_files_load(&table->debug_file, 1, 1);
        if (table->debug_file.own.contents[DEBUG_FRAME].size)
            dwarf_handle_open(&table->debug_frame, &table->debug_file);
    }
    return table->debug_frame.dwarf ? dwarf_getcfi(table->debug_frame.dwarf) : NULL;
}

static void add_recipe(struct rule_table *table, struct recipe recipe, const Dwarf_Op *operations,
                       size_t count)
{
    if (operations[count - 1].atom == DW_OP_stack_value || operations[0].atom == DW_OP_regx) {
        recipe.is_address = false;
        count -= operations[count - 1].atom == DW_OP_stack_value;
    }
    if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
        operations[1].atom == DW_OP_plus_uconst) {
        recipe.offset = (int64_t)operations[1].number;
        count = 0;
    }
    recipe.first = (uint32_t)table->operations.count;
    recipe.count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        array_push(&table->operations, operations[i]);
    array_push(&table->recipes, recipe);
}

static uint32_t add_rule(struct rule_table *table, Dwarf_Frame *row, struct unwind_rule rule)
{
    const struct architecture *architecture = table->architecture;
    Dwarf_Op *operations, spare[3];
    size_t count;
    int return_column = dwarf_frame_info(row, NULL, NULL, &rule.is_signal_frame);
    if (return_column < 0 || return_column > architecture->program_counter ||
        dwarf_frame_cfa(row, &operations, &count) != 0 || !count)
        return NO_RULE;
    rule.first_recipe = (uint32_t)table->recipes.count;
    rule.return_column = (uint8_t)return_column;
    rule.needs_frame_pointer =
        operations[0].atom == DW_OP_breg0 + architecture->frame_pointer ||
        (operations[0].atom == DW_OP_bregx && operations[0].number == architecture->frame_pointer);
    add_recipe(table, (struct recipe){0}, operations, count);
    for (int number = 0; number <= architecture->program_counter; number++) {
        if (dwarf_frame_register(row, number, spare, &operations, &count) != 0 || !count) {
            /* NULL means unchanged, not undefined, which only a link register can be. */
            if (number == return_column) {
                rule.is_outermost = operations || number == architecture->program_counter;
                rule.returns_by_register = !rule.is_outermost;
            }
            continue;
        }
        add_recipe(table, (struct recipe){.number = (uint8_t)number, .is_address = true},
                   operations, count);
        if (number == architecture->frame_pointer)
            rule.record_offset = (int32_t)array_last(&table->recipes).offset;
        rule.register_count++;
    }
    array_push(&table->rules, rule);
    return (uint32_t)table->rules.count - 1;
}

static uint32_t decode(struct rule_table *table, uint64_t address)
{
    AUTO_FREE Dwarf_Frame *row = NULL;
    if (dwarf_cfi_addrframe(table->eh_frame, address, &row) == 0)
        return add_rule(table, row, (struct unwind_rule){0});
    if (dwarf_cfi_addrframe(debug_frame_of(table), address, &row) == 0)
        return add_rule(table, row, (struct unwind_rule){.is_from_debug_frame = true});
    return NO_RULE;
}

const struct unwind_rule *rule_table_find(struct rule_table *table, uint64_t address)
{
    uint32_t *id = map_slot(&table->rule_of_address, address);
    if (*id == NO_ID)
        *id = decode(table, address);
    return *id == NO_RULE ? NULL : &table->rules.items[*id];
}

/* `slot` is set to where the value was read from, or 0. */
static bool follow(const struct rule_table *table, const struct recipe *recipe,
                   const struct frame_state *frame, uint64_t cfa, uint64_t *value, uint64_t *slot)
{
    *value = cfa + (uint64_t)recipe->offset;
    if (recipe->count && !expression_evaluate(frame, table->operations.items + recipe->first,
                                              recipe->count, cfa, value))
        return false;
    *slot = recipe->is_address ? *value : 0;
    return !recipe->is_address || frame_read(frame, *value, value);
}

static bool find_cfa(const struct rule_table *table, const struct unwind_rule *rule,
                     const struct frame_state *frame, uint64_t *cfa)
{
    const struct recipe *recipe = &table->recipes.items[rule->first_recipe];
    const Dwarf_Op *first = table->operations.items + recipe->first;
    /* Nearly every rule has this form. */
    if (recipe->count == 1 && first->atom == DW_OP_bregx && frame_knows(frame, first->number)) {
        *cfa = frame->registers[first->number] + first->number2;
        return true;
    }
    uint64_t slot;
    if (follow(table, recipe, frame, 0, cfa, &slot))
        return true;
    /* After a step along Arm's frame pointers the stack pointer is not known, but the record is. */
    *cfa = frame->registers[table->architecture->frame_pointer] -
           (uint64_t)(int64_t)rule->record_offset;
    return rule->record_offset && !frame_knows(frame, table->architecture->stack_pointer) &&
           frame_knows(frame, table->architecture->frame_pointer);
}

bool rule_apply(const struct rule_table *table, const struct unwind_rule *rule,
                struct frame_state *frame)
{
    const struct architecture *architecture = table->architecture;
    const struct recipe *recipes = &table->recipes.items[rule->first_recipe + 1];
    uint64_t cfa, values[REGISTER_COUNT], found = 0, lost = 0, pc_slot = 0, slot;
    if (!find_cfa(table, rule, frame, &cfa))
        return false;
    for (const struct recipe *recipe = recipes; recipe < recipes + rule->register_count; recipe++) {
        bool is_return = recipe->number == rule->return_column;
        /* In an epilogue the tables still list registers that were popped. They hold the value. */
        if (recipe->is_address && !recipe->count && !is_return &&
            cfa + (uint64_t)recipe->offset < frame->registers[architecture->stack_pointer])
            continue;
        bool is_found = follow(table, recipe, frame, cfa, &values[recipe->number], &slot);
        *(is_found ? &found : &lost) |= register_bit(recipe->number);
        pc_slot = is_found && is_return ? slot : pc_slot;
    }
    uint64_t unknown =
        (frame->unknown & ~found & ~register_bit(architecture->stack_pointer)) | lost;
    if (unknown & (register_bit(rule->return_column) | register_bit(architecture->stack_pointer)))
        return false;
    frame->registers[architecture->stack_pointer] = cfa;
    for (; found; found &= found - 1)
        frame->registers[__builtin_ctzll(found)] = values[__builtin_ctzll(found)];
    frame->unknown = unknown | register_bit(rule->return_column); /* the call has overwritten it */
    frame->pc_slot = pc_slot;
    frame_set(frame, architecture->program_counter, frame->registers[rule->return_column]);
    return true;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct extent *)a)->start, ((const struct extent *)b)->start);
}

static int by_containing(const void *address, const void *item)
{
    const struct extent *extent = item;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < extent->start ? -1 : wanted >= extent->end;
}

uint64_t rule_table_function_start(struct rule_table *table, uint64_t address)
{
    extent_array *functions = &table->functions;
    if (!functions->items) {
        array_reserve(functions, 1);
        read_unwind_ranges(table->binary, functions);
        qsort(functions->items, functions->count, sizeof *functions->items, by_start);
    }
    const struct extent *found = bsearch(&address, functions->items, functions->count,
                                         sizeof *functions->items, by_containing);
    return found ? found->start : 0;
}
