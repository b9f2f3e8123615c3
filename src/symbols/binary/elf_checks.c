#include "symbols/binary/elf_checks.h"

#include "symbols/binary/containers.h"
#include "symbols/binary/elf_sections.h"

/* libelf takes a file that ends before its section headers for one that has none. */
static struct error *check_length(const GElf_Ehdr *header, size_t size)
{
    uint64_t table_size = (uint64_t)header->e_shnum * header->e_shentsize;
    if (header->e_shoff > size || table_size > size - header->e_shoff)
        return error_create(
            "the file is cut short: it ends at byte %zu, before the end of its section headers",
            size);
    return NULL;
}

static struct error *check_segments(Elf *elf, struct bytes image)
{
    struct overlap segments = {image.size};
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        overlap_add(&segments, header.p_offset, header.p_filesz);
    return overlap_check(&segments, "segments");
}

/* For every string that it is asked for, libelf looks back from the table's end for a NUL. */
static bool is_endless_string_table(const GElf_Shdr *header, struct bytes image)
{
    enum { TAIL = 4096 };
    if (header->sh_type != SHT_STRTAB || header->sh_size < TAIL)
        return false;
    struct cursor in = cursor_of(image, (struct encoding){0});
    cursor_seek(&in, header->sh_offset);
    const uint8_t *table = cursor_take(&in, header->sh_size);
    return table && !memchr(table + header->sh_size - TAIL, 0, TAIL);
}

static struct error *check_sections(Elf *elf, struct bytes image)
{
    struct overlap sections = {image.size};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        if (is_endless_string_table(&header, image))
            return error_create("its string table in section %zu has no end", elf_ndxscn(section));
        overlap_add(&sections, header.sh_offset, header.sh_size);
    }
    return overlap_check(&sections, "sections");
}

struct error *elf_check_layout(Elf *elf, const GElf_Ehdr *header)
{
    struct bytes image = elf_image(elf);
    TRY(check_length(header, image.size));
    TRY(check_segments(elf, image));
    return check_sections(elf, image);
}
