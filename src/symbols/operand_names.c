#include "symbols/operand_names.h"

#include "symbols/elf_sections.h"

static void add_name(struct operand_names *names, uint64_t address, const char *name)
{
    uint32_t *id = name && *name ? map_slot(&names->of_address, address) : NULL;
    if (id && *id == NO_ID) {
        *id = (uint32_t)names->names.count;
        array_push(&names->names, name);
    }
}

static void add_slots(struct operand_names *names, const struct section_walk *walk,
                      const struct function_table *functions)
{
    Elf_Scn *table = elf_getscn(walk->elf, walk->header.sh_link);
    GElf_Shdr table_header;
    Elf_Data *symbols = gelf_getshdr(table, &table_header) ? elf_getdata(table, NULL) : NULL;
    Elf_Data *relocations = elf_getdata(walk->section, NULL);
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(relocations, i, &entry); i++) {
        GElf_Sym symbol;
        if (GELF_R_TYPE(entry.r_info) == R_X86_64_RELATIVE) {
            const struct extent *target = function_table_find(functions, (uint64_t)entry.r_addend);
            if (target && target->symbol && target->start == (uint64_t)entry.r_addend)
                add_name(names, entry.r_offset, target->symbol->name);
        } else if (gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol)) {
            add_name(names, entry.r_offset,
                     elf_strptr(walk->elf, table_header.sh_link, symbol.st_name));
        }
    }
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
    for (struct section_walk walk = {.elf = binary->elf}; binary->elf && section_walk_next(&walk);)
        if (walk.header.sh_type == SHT_RELA && walk.header.sh_flags & SHF_ALLOC)
            add_slots(names, &walk, functions);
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
