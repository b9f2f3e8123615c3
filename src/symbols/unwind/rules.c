#include "symbols/unwind/rules.h"

#include <dwarf.h>

#include "symbols/binary/elf_sections.h"
#include "symbols/binary/unwind_ranges.h"

#define NO_RULE (NO_ID - 1)

void rule_table_init(struct rule_table *table, const struct binary *binary)
{
    *table = (struct rule_table){.binary = binary,
                                 .is_go = elf_section_named(binary, ".go.buildinfo", NULL).size,
                                 .eh_frame = dwarf_getcfi_elf(binary->elf)};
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
    Dwarf_Op *operations, spare[3];
    size_t count;
    if (dwarf_frame_info(row, NULL, NULL, &rule.is_signal_frame) != REGISTER_PC ||
        dwarf_frame_cfa(row, &operations, &count) != 0 || !count)
        return NO_RULE;
    rule.first_recipe = (uint32_t)table->recipes.count;
    rule.needs_frame_pointer =
        operations[0].atom == DW_OP_breg0 + REGISTER_FP ||
        (operations[0].atom == DW_OP_bregx && operations[0].number == REGISTER_FP);
    add_recipe(table, (struct recipe){0}, operations, count);
    for (int number = 0; number < REGISTER_COUNT; number++) {
        if (dwarf_frame_register(row, number, spare, &operations, &count) != 0 || !count) {
            rule.is_outermost |= number == REGISTER_PC;
            continue;
        }
        add_recipe(table, (struct recipe){.number = (uint8_t)number, .is_address = true},
                   operations, count);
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

static bool follow(const struct rule_table *table, const struct recipe *recipe,
                   const struct frame_state *frame, uint64_t cfa, uint64_t *value)
{
    *value = cfa + (uint64_t)recipe->offset;
    if (recipe->count && !expression_evaluate(frame, table->operations.items + recipe->first,
                                              recipe->count, cfa, value))
        return false;
    return !recipe->is_address || frame_read(frame, *value, value);
}

bool rule_apply(const struct rule_table *table, const struct unwind_rule *rule,
                struct frame_state *frame)
{
    const struct recipe *recipe = &table->recipes.items[rule->first_recipe];
    struct frame_state caller = *frame;
    uint64_t cfa;
    if (!follow(table, recipe, frame, 0, &cfa))
        return false;
    caller.registers[REGISTER_SP] = cfa;
    for (size_t i = 0; i < rule->register_count; i++) {
        recipe++;
        /* In an epilogue the tables still list registers that were popped. They hold the value. */
        bool was_restored = recipe->is_address && !recipe->count && recipe->number != REGISTER_PC &&
                            cfa + (uint64_t)recipe->offset < frame->registers[REGISTER_SP];
        uint64_t value;
        if (was_restored)
            continue;
        if (follow(table, recipe, frame, cfa, &value)) {
            caller.registers[recipe->number] = value;
            caller.unknown &= ~(1U << recipe->number);
        } else {
            caller.unknown |= 1U << recipe->number;
        }
    }
    if (!frame_knows(&caller, REGISTER_PC) || !frame_knows(&caller, REGISTER_SP))
        return false;
    *frame = caller;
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
