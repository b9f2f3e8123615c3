/* The relocations that the loader applies to an ELF binary. Other containers have none. */
#pragma once

#include "symbols/binary/elf_sections.h"

/* Set `section.elf`, which may be NULL, to begin. */
struct relocation_walk {
    struct section_walk section;
    GElf_Rela entry; /* its addend is 0 if the table has none */

    Elf_Data *entries, *symbols;
    size_t names; /* the section with the symbols' names */
    int next;
};

bool relocation_walk_next(struct relocation_walk *walk);
/* The name of the current entry's symbol; NULL if it has none. */
const char *relocation_walk_symbol(const struct relocation_walk *walk);
