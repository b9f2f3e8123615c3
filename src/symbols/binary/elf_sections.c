#include "symbols/binary/elf_sections.h"

bool section_walk_next(struct section_walk *walk)
{
    size_t names;
    if (!walk->elf || elf_getshdrstrndx(walk->elf, &names) != 0)
        return false;
    while ((walk->section = elf_nextscn(walk->elf, walk->section))) {
        if (!gelf_getshdr(walk->section, &walk->header) || walk->header.sh_type == SHT_NOBITS)
            continue;
        walk->name = elf_strptr(walk->elf, names, walk->header.sh_name);
        if (walk->name)
            return true;
    }
    return false;
}

struct bytes section_walk_bytes(const struct section_walk *walk)
{
    const Elf_Data *data = elf_rawdata(walk->section, NULL);
    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : (struct bytes){0};
}

struct bytes elf_image(Elf *elf)
{
    size_t size = 0;
    const char *data = elf ? elf_rawfile(elf, &size) : NULL;
    return (struct bytes){(const uint8_t *)data, data ? size : 0};
}

struct bytes elf_section_named(const struct binary *binary, const char *name, uint64_t *address)
{
    for (struct section_walk walk = {.elf = binary->elf}; section_walk_next(&walk);) {
        if (strcmp(walk.name, name) != 0)
            continue;
        if (address)
            *address = walk.header.sh_addr;
        return section_walk_bytes(&walk);
    }
    return (struct bytes){0};
}
