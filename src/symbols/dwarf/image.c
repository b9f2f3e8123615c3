#include "symbols/dwarf/image.h"

#include <elf.h>

enum { LONGEST_NAME = 32, OTHER_ENTRIES = 2 /* the null one, and the names */ };

struct elf_writer {
    struct buffer bytes;
    struct encoding encoding;
};

static void put(struct elf_writer *out, uint64_t value, size_t size)
{
    buffer_binary(&out->bytes, value, size, out->encoding.big_endian);
}

static void put_word(struct elf_writer *out, uint64_t value)
{
    put(out, value, out->encoding.word_size);
}

static void put_entry(struct elf_writer *out, size_t name, uint32_t type, uint64_t offset,
                      uint64_t size)
{
    put(out, name, 4);
    put(out, type, 4);
    put_word(out, 0); /* flags */
    put_word(out, 0); /* address */
    put_word(out, offset);
    put_word(out, size);
    put(out, 0, 8);   /* link and info */
    put_word(out, 1); /* alignment */
    put_word(out, 0);
}

static void put_header(struct elf_writer *out, uint16_t machine, uint64_t table_offset,
                       size_t entries)
{
    bool is_64 = out->encoding.word_size == 8;
    const uint8_t identity[EI_NIDENT] = {ELFMAG0,
                                         ELFMAG1,
                                         ELFMAG2,
                                         ELFMAG3,
                                         is_64 ? ELFCLASS64 : ELFCLASS32,
                                         out->encoding.big_endian ? ELFDATA2MSB : ELFDATA2LSB,
                                         EV_CURRENT};
    buffer_add(&out->bytes, identity, sizeof identity);
    put(out, ET_DYN, 2);
    put(out, machine, 2);
    put(out, EV_CURRENT, 4);
    put_word(out, 0); /* entry point */
    put_word(out, 0); /* segments */
    put_word(out, table_offset);
    put(out, 0, 4); /* flags */
    put(out, is_64 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr), 2);
    put(out, 0, 4); /* the segments' size and number */
    put(out, is_64 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr), 2);
    put(out, entries, 2);
    put(out, entries - 1, 2);
}

size_t image_table_size(size_t section_count)
{
    return (section_count + OTHER_ENTRIES) * (sizeof(Elf64_Shdr) + LONGEST_NAME);
}

void image_finish(uint8_t *image, uint64_t table_offset, const struct binary *like,
                  const struct image_section *sections, size_t count)
{
    struct elf_writer out = {.encoding = like->encoding};
    put_header(&out, like->machine, table_offset, count + OTHER_ENTRIES);
    memcpy(image, out.bytes.data, out.bytes.size);
    out.bytes.size = 0;

    AUTO(buffer_deinit) struct buffer names = {0};
    buffer_putc(&names, '\0');
    put_entry(&out, 0, SHT_NULL, 0, 0);
    for (size_t i = 0; i < count; i++) {
        put_entry(&out, names.size, SHT_PROGBITS, sections[i].offset, sections[i].size);
        buffer_add(&names, sections[i].name, strlen(sections[i].name) + 1);
    }
    size_t entry_size = out.bytes.size / (count + 1);
    put_entry(&out, 0, SHT_STRTAB, table_offset + out.bytes.size + entry_size, names.size);
    buffer_add(&out.bytes, names.data, names.size);
    memcpy(image + table_offset, out.bytes.data, out.bytes.size);
    buffer_deinit(&out.bytes);
}
