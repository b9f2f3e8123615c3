#include "symbols/binary/unwind_ranges.h"

#include <dwarf.h>

#include "base/containers/map.h"
#include "symbols/binary/elf_sections.h"
#include "symbols/dwarf/cursor.h"

static uint64_t read_pointer(struct cursor *in, uint8_t encoding)
{
    switch (encoding & 0xf) {
    case DW_EH_PE_absptr:
        return cursor_word(in);
    case DW_EH_PE_uleb128:
        return cursor_uleb(in);
    case DW_EH_PE_sleb128:
        return cursor_sleb(in);
    case DW_EH_PE_udata2:
        return cursor_u16(in);
    case DW_EH_PE_sdata2:
        return sign_extend(cursor_u16(in), 16);
    case DW_EH_PE_udata4:
        return cursor_u32(in);
    case DW_EH_PE_sdata4:
        return sign_extend(cursor_u32(in), 32);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(in);
    default:
        in->failed = true;
        return 0;
    }
}

/* How the entries that share this common entry write their addresses. */
static uint8_t address_encoding(struct cursor *common)
{
    uint8_t version = cursor_u8(common);
    const char *augmentation = cursor_c_string(common);
    if (*augmentation != 'z')
        return DW_EH_PE_absptr;
    cursor_uleb(common);                                            /* code alignment */
    cursor_sleb(common);                                            /* data alignment */
    (void)(version == 1 ? cursor_u8(common) : cursor_uleb(common)); /* return register */
    cursor_uleb(common);                                            /* size of what follows */
    for (const char *letter = augmentation + 1; *letter; letter++) {
        if (*letter == 'R')
            return cursor_u8(common);
        if (*letter == 'P')
            read_pointer(common, cursor_u8(common));
        else if (*letter == 'L')
            cursor_u8(common);
    }
    return DW_EH_PE_absptr;
}

void read_unwind_ranges(const struct binary *binary, extent_array *ranges)
{
    uint64_t base = 0;
    struct cursor in = cursor_of(elf_section_named(binary, ".eh_frame", &base), binary->encoding);
    AUTO(map_deinit) struct map encodings = {0}; /* by the common entry's offset */
    while (cursor_left(&in)) {
        size_t offset = in.offset;
        uint8_t offset_size;
        struct cursor entry = cursor_dwarf_record(&in, &offset_size);
        size_t link_offset = entry.offset;
        uint32_t link = cursor_u32(&entry);
        if (!link) {
            *map_slot(&encodings, offset) = address_encoding(&entry);
            continue;
        }
        uint32_t encoding = map_get(&encodings, link_offset - link);
        if (encoding == NO_ID)
            continue;
        uint64_t start = (encoding & 0x70) == DW_EH_PE_pcrel ? base + entry.offset : 0;
        start += read_pointer(&entry, (uint8_t)encoding);
        start &= binary->encoding.word_size == 4 ? UINT32_MAX : UINT64_MAX;
        uint64_t end = start + read_pointer(&entry, (uint8_t)encoding);
        if (!cursor_failed(&entry) && start < end && binary_code_section(binary, start))
            array_push(ranges, (struct extent){start, end});
    }
}
