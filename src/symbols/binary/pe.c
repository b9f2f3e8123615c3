/* Reads a Windows program's sections, and the COFF symbols that MinGW and Cygwin leave in it. */
#include <elf.h>

#include "base/files.h"
#include "symbols/binary/containers.h"

/* A PE file's offsets have 32 bits. */
#define MAX_PE_SIZE ((uint64_t)UINT32_MAX)

enum { SECTION_SIZE = 40, SYMBOL_SIZE = 18, SHORT_NAME_SIZE = 8 };
enum { CLASS_EXTERNAL = 2, CLASS_STATIC = 3, CLASS_LABEL = 6, CLASS_FILE = 103, CLASS_WEAK = 105 };

struct pe_reader {
    struct binary *binary;
    struct cursor in;
    uint64_t image_base;
    uint32_t section_count, symbols_start, symbol_count;
    struct text strings;
    struct overlap code;
};

static uint16_t elf_machine(uint16_t machine)
{
    static const uint16_t pairs[][2] = {
        {0x14c, EM_386}, {0x8664, EM_X86_64}, {0x1c4, EM_ARM}, {0xaa64, EM_AARCH64}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == machine)
            return pairs[i][1];
    return EM_NONE;
}

/* Leaves the cursor at the section table. */
static struct error *read_headers(struct pe_reader *reader)
{
    enum { HEADER_POINTER = 0x3c, MAGIC_32 = 0x10b, MAGIC_64 = 0x20b, IS_DLL = 0x2000 };
    struct cursor *in = &reader->in;
    struct binary *binary = reader->binary;
    cursor_seek(in, HEADER_POINTER);
    cursor_seek(in, cursor_u32(in));
    const uint8_t *signature = cursor_take(in, 4);
    if (!signature || memcmp(signature, "PE\0\0", 4) != 0)
        return error_create("it starts like a Windows program but has no PE header");
    binary->machine = elf_machine(cursor_u16(in));
    reader->section_count = cursor_u16(in);
    cursor_u32(in); /* time */
    reader->symbols_start = cursor_u32(in);
    reader->symbol_count = cursor_u32(in);
    uint16_t optional_size = cursor_u16(in);
    binary->is_library = cursor_u16(in) & IS_DLL;

    size_t optional_start = in->offset;
    uint16_t magic = cursor_u16(in);
    in->encoding.word_size = binary->encoding.word_size = magic == MAGIC_64 ? 8 : 4;
    cursor_take(in, magic == MAGIC_64 ? 22 : 26);
    reader->image_base = cursor_word(in);
    cursor_seek(in, optional_start + optional_size);
    if (!cursor_has(in, reader->section_count, SECTION_SIZE) || cursor_failed(in))
        return error_truncated(in, "the PE headers");
    if (magic != MAGIC_32 && magic != MAGIC_64)
        return error_at_byte(optional_start, "unknown kind of PE file 0x%x", magic);
    return NULL;
}

/* The string table follows the symbols. It is cut to its last terminator. */
static struct error *find_strings(struct pe_reader *reader)
{
    if (!reader->symbols_start)
        reader->symbol_count = 0;
    struct cursor in = reader->in;
    cursor_seek(&in, reader->symbols_start);
    if (!cursor_take(&in, (uint64_t)reader->symbol_count * SYMBOL_SIZE))
        return error_truncated(&in, "the COFF symbol table");
    const char *start = (const char *)in.bytes.data + in.offset;
    size_t left = cursor_left(&in);
    size_t size = reader->symbols_start ? cursor_u32(&in) : 0;
    const char *last = memrchr(start, 0, MIN(size, left));
    reader->strings = text_between(start, last ? last : start);
    return NULL;
}

static const char *string_at(const struct pe_reader *reader, uint64_t offset)
{
    return offset < reader->strings.length ? reader->strings.data + offset : "";
}

/* A field holds a name, padded with zeros, or else four zeros and an offset among the strings. */
static const char *name_in(struct pe_reader *reader, const uint8_t *field, size_t size)
{
    struct cursor in = cursor_of((struct bytes){field, size}, reader->in.encoding);
    if (!cursor_u32(&in))
        return string_at(reader, cursor_u32(&in));
    const char *name = (const char *)field;
    return arena_copy(&reader->binary->names, name, strnlen(name, size));
}

static void read_section(struct pe_reader *reader)
{
    const uint32_t holds_code = 0x20;
    const uint32_t executable = 0x20000000;
    const uint32_t writable = 0x80000000;
    struct cursor *in = &reader->in;
    struct section section = {name_in(reader, cursor_take(in, SHORT_NAME_SIZE), SHORT_NAME_SIZE)};
    section.size = cursor_u32(in);
    section.address = reader->image_base + cursor_u32(in);
    uint32_t file_size = cursor_u32(in);
    uint32_t offset = cursor_u32(in);
    cursor_take(in, 12); /* relocations and line numbers */
    uint32_t flags = cursor_u32(in);

    section.executable = flags & (holds_code | executable);
    if (!section.size)
        section.size = file_size;
    if (section.executable && section.size <= file_size &&
        offset + section.size <= in->bytes.size) {
        section.code = in->bytes.data + offset;
        overlap_add(&reader->code, offset, section.size);
    }
    array_push(&reader->binary->sections, section);
    array_push(&reader->binary->segments,
               (struct segment){section.address, offset, MIN(file_size, section.size), section.size,
                                section.executable, flags & writable});
}

/* Returns how many auxiliary records follow. `file` is the source of the symbols being read. */
static uint8_t read_symbol(struct pe_reader *reader, const char **file)
{
    enum { DERIVED_TYPE = 0x30, FUNCTION = 0x20 };
    struct cursor *in = &reader->in;
    struct binary *binary = reader->binary;
    const uint8_t *name = cursor_take(in, SHORT_NAME_SIZE);
    uint32_t value = cursor_u32(in);
    uint16_t section_number = cursor_u16(in);
    bool is_function = (cursor_u16(in) & DERIVED_TYPE) == FUNCTION;
    uint8_t class = cursor_u8(in);
    uint8_t extra_count = cursor_u8(in);
    const uint8_t *extra = cursor_take(in, (size_t)extra_count * SYMBOL_SIZE);
    if (class == CLASS_FILE && extra && extra_count)
        *file = name_in(reader, extra, (size_t)extra_count * SYMBOL_SIZE);

    bool is_local = class == CLASS_STATIC || class == CLASS_LABEL;
    if (cursor_failed(in) || !section_number || section_number > binary->sections.count ||
        !(is_local || class == CLASS_EXTERNAL || class == CLASS_WEAK))
        return extra_count;
    const struct section *section = &binary->sections.items[section_number - 1];
    struct symbol symbol = {.name = name_in(reader, name, SHORT_NAME_SIZE),
                            .file = is_local && *file && **file ? *file : NULL,
                            .address = section->address + value,
                            .binding = is_local ? BINDING_LOCAL : BINDING_GLOBAL,
                            .type = section->executable ? SYMBOL_UNTYPED : SYMBOL_DATA,
                            .in_code = section->executable};
    if (is_function)
        symbol.type = SYMBOL_FUNCTION;
    /* Each object file's sections have symbols, and 32-bit x86 puts _ before every C name. */
    bool names_section = is_local && !is_function && symbol.name[0] == '.';
    symbol.had_underscore = binary->machine == EM_386 && symbol.name[0] == '_';
    symbol.name += symbol.had_underscore;
    if (symbol.name[0] && !names_section)
        array_push(&binary->symbols, symbol);
    return extra_count;
}

struct error *pe_read(int fd, struct binary *binary)
{
    binary->kind = BINARY_WINDOWS;
    AUTO(buffer_deinit) struct buffer contents = {0};
    TRY(read_to_end(fd, "the program", MAX_PE_SIZE, &contents));
    size_t size = contents.size;
    binary->owned_data = buffer_release(&contents);
    struct pe_reader reader = {
        binary, cursor_of((struct bytes){binary->owned_data, size}, binary->encoding),
        .code = {size}};
    TRY(read_headers(&reader));
    TRY(find_strings(&reader));
    for (uint32_t i = 0; i < reader.section_count; i++)
        read_section(&reader);
    TRY(overlap_check(&reader.code, "sections"));
    index_code(binary);

    cursor_seek(&reader.in, reader.symbols_start);
    const char *file = NULL;
    for (uint64_t i = 0; i < reader.symbol_count && !cursor_failed(&reader.in); i++)
        i += read_symbol(&reader, &file);
    binary->stripped = !binary->symbols.count;
    return check_symbol_names(binary, size);
}
