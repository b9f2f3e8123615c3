/* Reads an ELF file's layout and symbol table through libelf. */
#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "base/text.h"
#include "symbols/binary/containers.h"
#include "symbols/binary/elf_checks.h"
#include "symbols/binary/elf_sections.h"

/* Solaris keeps the local functions of a stripped file here. */
enum { SECTION_SUNW_LDYNSYM = 0x6ffffff3 };

static struct error *error_elf(const char *part)
{
    return error_create("cannot read its %s: %s", part, elf_errmsg(-1));
}

static struct error *read_segments(struct binary *binary, bool *has_interpreter)
{
    size_t count;
    if (elf_getphdrnum(binary->elf, &count) != 0)
        return error_elf("program headers");
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(binary->elf, (int)i, &header))
            return error_elf("program headers");
        *has_interpreter |= header.p_type == PT_INTERP;
        if (header.p_type == PT_LOAD)
            array_push(&binary->segments,
                       (struct segment){header.p_vaddr, header.p_offset, header.p_filesz,
                                        header.p_memsz, header.p_flags & PF_X,
                                        header.p_flags & PF_W});
    }
    return NULL;
}

static void read_build_id(struct binary *binary)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(binary->elf, &bytes);
    binary->build_id = size > 0 ? build_id_format((struct bytes){bytes, (size_t)size}) : NULL;
}

static void read_dynamic(struct binary *binary, Elf_Scn *table, size_t strings, bool *is_program)
{
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_SONAME)
            binary->soname = elf_strptr(binary->elf, strings, entry.d_un.d_val);
        *is_program |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE);
    }
}

static enum symbol_type symbol_type(const GElf_Sym *symbol)
{
    switch (GELF_ST_TYPE(symbol->st_info)) {
    case STT_FUNC:
        return SYMBOL_FUNCTION;
    case STT_NOTYPE:
        return SYMBOL_UNTYPED;
    case STT_GNU_IFUNC:
        return SYMBOL_INDIRECT;
    default:
        return SYMBOL_DATA;
    }
}

static enum symbol_binding symbol_binding(const GElf_Sym *symbol)
{
    if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
        return BINDING_LOCAL;
    return GELF_ST_BIND(symbol->st_info) == STB_WEAK ? BINDING_WEAK : BINDING_GLOBAL;
}

static bool is_in_code(const struct binary *binary, const GElf_Sym *symbol)
{
    if (symbol->st_shndx == SHN_XINDEX) /* its section's number is too large for the field */
        return binary_code_section(binary, symbol->st_value) != NULL;
    GElf_Shdr header;
    return symbol->st_shndx < SHN_LORESERVE &&
           gelf_getshdr(elf_getscn(binary->elf, symbol->st_shndx), &header) &&
           (header.sh_flags & SHF_EXECINSTR);
}

static void read_symbols(struct binary *binary, Elf_Scn *table)
{
    GElf_Shdr header;
    if (!table || !gelf_getshdr(table, &header))
        return;
    Elf_Data *data = header.sh_type == SECTION_SUNW_LDYNSYM
                         ? elf_getdata_rawchunk(binary->elf, (int64_t)header.sh_offset,
                                                header.sh_size, ELF_T_SYM)
                         : elf_getdata(table, NULL);
    const char *file = NULL;
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(binary->elf, header.sh_link, entry.st_name);
        int type = GELF_ST_TYPE(entry.st_info);
        binary->symbol_entries++;
        if (type == STT_FILE)
            file = name && *name ? name : NULL;
        if (name && *name && entry.st_shndx == SHN_UNDEF)
            array_push(&binary->imports, name);
        if (!name || !*name || entry.st_shndx == SHN_UNDEF || type == STT_FILE ||
            type == STT_SECTION)
            continue;
        struct symbol symbol = {.name = name,
                                .address = entry.st_value,
                                .size = entry.st_size,
                                .binding = symbol_binding(&entry),
                                .type = symbol_type(&entry),
                                .in_code = is_in_code(binary, &entry),
                                .hidden = GELF_ST_VISIBILITY(entry.st_other) != STV_DEFAULT};
        symbol.file = symbol.binding == BINDING_LOCAL ? file : NULL;
        bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
        symbol.thumb = binary->machine == EM_ARM && is_function && (symbol.address & 1);
        symbol.address -= symbol.thumb;
        array_push(&binary->symbols, symbol);
    }
}

static void add_section(struct binary *binary, Elf_Scn *scn, const GElf_Shdr *header,
                        const char *name)
{
    struct section section = {name, header->sh_addr, header->sh_size, NULL,
                              header->sh_flags & SHF_EXECINSTR};
    Elf_Data *data =
        section.executable && header->sh_type != SHT_NOBITS ? elf_rawdata(scn, NULL) : NULL;
    if (data && data->d_size == section.size)
        section.code = data->d_buf;
    array_push(&binary->sections, section);
}

struct symbol_tables {
    Elf_Scn *full, *dynamic, *local; /* each may be NULL */
};

static struct error *read_sections(struct binary *binary, struct symbol_tables *tables,
                                   bool *is_program)
{
    size_t names;
    if (elf_getshdrstrndx(binary->elf, &names) != 0)
        return error_elf("section headers");
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(binary->elf, scn));) {
        GElf_Shdr header;
        if (!gelf_getshdr(scn, &header))
            return error_elf("section headers");
        const char *name = elf_strptr(binary->elf, names, header.sh_name);
        name = name ? name : "";
        if (header.sh_flags & SHF_ALLOC)
            add_section(binary, scn, &header, name);
        if (header.sh_type == SHT_SYMTAB)
            tables->full = scn;
        else if (header.sh_type == SHT_DYNSYM)
            tables->dynamic = scn;
        else if (header.sh_type == SECTION_SUNW_LDYNSYM)
            tables->local = scn;
        else if (header.sh_type == SHT_DYNAMIC)
            read_dynamic(binary, scn, header.sh_link, is_program);
        else if (header.sh_type != SHT_NOBITS)
            binary->has_dwarf |=
                strcmp(name, ".debug_info") == 0 || strcmp(name, ".zdebug_info") == 0;
    }
    return NULL;
}

/*
 * A debug file keeps the segments' addresses but not their offsets in the program. Linkers put each
 * at the first offset that agrees with its address within a page.
 */
static void restore_offsets(struct binary *binary)
{
    GElf_Phdr header;
    uint64_t end = 0;
    struct segment *segment = binary->segments.items;
    for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        segment->offset = end + (header.p_vaddr - end) % MAX(header.p_align, 1);
        end = segment->offset + segment->memory_size;
        segment++;
    }
}

/* A file can run without section headers; its executable segments then stand in for them. */
static void add_segments_as_sections(struct binary *binary)
{
    struct bytes image = elf_image(binary->elf);
    array_each (segment, &binary->segments)
        if (segment->executable && segment->offset < image.size &&
            segment->file_size <= image.size - segment->offset)
            array_push(&binary->sections, (struct section){"", segment->address, segment->file_size,
                                                           image.data + segment->offset, true});
}

static bool describes_absent_code(const struct binary *binary)
{
    bool any = false;
    array_each (section, &binary->sections) {
        if (section->code)
            return false;
        any |= section->executable;
    }
    return any;
}

/* In PowerPC64's first ABI a function's symbol is its descriptor, which starts with its address. */
static void follow_descriptors(struct binary *binary)
{
    uint64_t base = 0;
    struct bytes descriptors = elf_section_named(binary, ".opd", &base);
    array_each (symbol, &binary->symbols) {
        struct cursor in = cursor_of(descriptors, binary->encoding);
        cursor_seek(&in, symbol->address - base);
        uint64_t code = cursor_word(&in);
        if (symbol->type == SYMBOL_FUNCTION && !cursor_failed(&in) &&
            binary_code_section(binary, code)) {
            symbol->address = code;
            symbol->in_code = true;
        }
    }
}

static struct error *read_contents(struct binary *binary)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(binary->elf, &header))
        return error_elf("ELF header");
    TRY(elf_check_layout(binary->elf, &header));
    binary->machine = header.e_machine;
    binary->encoding = (struct encoding){header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4,
                                         header.e_ident[EI_DATA] == ELFDATA2MSB};
    binary->relocatable = header.e_type == ET_DYN;

    bool is_program = false;
    struct symbol_tables tables = {0};
    TRY(read_segments(binary, &is_program));
    TRY(read_sections(binary, &tables, &is_program));
    if (!binary->sections.count)
        add_segments_as_sections(binary);
    binary->is_library = binary->relocatable && (binary->soname || !is_program);
    binary->is_debug_only = describes_absent_code(binary);
    if (binary->is_debug_only && binary->segments.count)
        restore_offsets(binary);
    index_code(binary);
    read_build_id(binary);

    binary->stripped = !tables.full;
    if (binary->stripped)
        read_symbols(binary, tables.local);
    read_symbols(binary, binary->stripped ? tables.dynamic : tables.full);
    if (binary->machine == EM_PPC64)
        follow_descriptors(binary);
    return check_symbol_names(binary, elf_image(binary->elf).size);
}

struct error *elf_read(int fd, struct binary *binary)
{
    elf_version(EV_CURRENT);
    binary->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    /* ELF_C_FDREAD lets go of the descriptor, so that many modules do not exhaust them. */
    if (!binary->elf || elf_cntl(binary->elf, ELF_C_FDREAD) != 0)
        return error_elf("ELF header");
    return read_contents(binary);
}

struct error *elf_read_memory(void *image, size_t size, struct binary *binary)
{
    elf_version(EV_CURRENT);
    binary->elf = elf_memory(image, size);
    return read_contents(binary);
}
