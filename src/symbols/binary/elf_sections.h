/* Sections of an ELF binary by name. A binary of another container has none. */
#pragma once

#include <gelf.h>

#include "symbols/binary/binary.h"

/* Visits the sections that have contents. Set `elf`, which may be NULL, to begin. */
struct section_walk {
    Elf *elf;
    Elf_Scn *section;
    GElf_Shdr header;
    const char *name;
};

bool section_walk_next(struct section_walk *walk);
/* The current section as it is in the file. */
struct bytes section_walk_bytes(const struct section_walk *walk);

/* The whole file; empty for NULL. */
struct bytes elf_image(Elf *elf);
/* Empty if there is no such section. `address` may be NULL. */
struct bytes elf_section_named(const struct binary *binary, const char *name, uint64_t *address);
