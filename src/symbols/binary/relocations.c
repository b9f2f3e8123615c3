#include "symbols/binary/relocations.h"

static bool next_table(struct relocation_walk *walk)
{
    const GElf_Shdr *header = &walk->section.header;
    do {
        if (!section_walk_next(&walk->section))
            return false;
    } while ((header->sh_type != SHT_RELA && header->sh_type != SHT_REL) ||
             !(header->sh_flags & SHF_ALLOC));

    Elf_Scn *symbols = elf_getscn(walk->section.elf, header->sh_link);
    GElf_Shdr symbols_header = {0};
    walk->symbols = gelf_getshdr(symbols, &symbols_header) ? elf_getdata(symbols, NULL) : NULL;
    walk->names = symbols_header.sh_link;
    walk->entries = elf_getdata(walk->section.section, NULL);
    walk->next = 0;
    return true;
}

static bool next_entry(struct relocation_walk *walk)
{
    if (walk->section.header.sh_type == SHT_RELA)
        return gelf_getrela(walk->entries, walk->next++, &walk->entry) != NULL;
    GElf_Rel plain;
    if (!gelf_getrel(walk->entries, walk->next++, &plain))
        return false;
    walk->entry = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

bool relocation_walk_next(struct relocation_walk *walk)
{
    while (!walk->entries || !next_entry(walk))
        if (!next_table(walk))
            return false;
    return true;
}

const char *relocation_walk_symbol(const struct relocation_walk *walk)
{
    int index = (int)GELF_R_SYM(walk->entry.r_info);
    GElf_Sym symbol;
    if (!index || !gelf_getsym(walk->symbols, index, &symbol))
        return NULL;
    return elf_strptr(walk->section.elf, walk->names, symbol.st_name);
}
