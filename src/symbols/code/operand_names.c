#include "symbols/code/operand_names.h"

#include "symbols/binary/relocations.h"

static void add_name(struct operand_names *names, uint64_t address, const char *name)
{
    uint32_t *id = name && *name ? map_slot(&names->of_address, address) : NULL;
    if (id && *id == NO_ID) {
        *id = (uint32_t)names->names.count;
        array_push(&names->names, name);
    }
}

static const char *slot_target(const struct relocation_walk *walk,
                               const struct function_table *functions)
{
    if (GELF_R_TYPE(walk->entry.r_info) != R_X86_64_RELATIVE)
        return relocation_walk_symbol(walk);
    uint64_t address = (uint64_t)walk->entry.r_addend;
    const struct extent *target = function_table_find(functions, address);
    return target && target->symbol && target->start == address ? target->symbol->name : NULL;
}

void operand_names_init(struct operand_names *names, const struct binary *binary,
                        const struct function_table *functions)
{
    *names = (struct operand_names){0};
    if (binary->machine != EM_X86_64)
        return;
    array_each (symbol, &binary_with_symbols(binary)->symbols)
        if (symbol->type == SYMBOL_DATA && symbol->size)
            add_name(names, symbol->address, symbol->name);
    for (struct relocation_walk walk = {.section.elf = binary->elf}; relocation_walk_next(&walk);)
        add_name(names, walk.entry.r_offset, slot_target(&walk, functions));
}

void operand_names_deinit(struct operand_names *names)
{
    map_deinit(&names->of_address);
    free(names->names.items);
}

const char *operand_name(const struct operand_names *names, uint64_t address)
{
    uint32_t id = map_get(&names->of_address, address);
    return id == NO_ID ? NULL : names->names.items[id];
}
