#include "symbols/binary/plt.h"

#include "base/containers/map.h"
#include "symbols/binary/containers.h"
#include "symbols/binary/relocations.h"
#include "symbols/dwarf/cursor.h"

struct plt_reader {
    const struct binary *binary;
    string_array targets;      /* the functions that relocations name */
    struct map target_of_slot; /* by the address of the slot that the loader fills */
    id_array lazy_targets;     /* those of the PLT's own relocations, in order */
    uint64_t table_address;    /* what i386's position-independent stubs count from */
    symbol_array *stubs;
    struct arena *names;
    uint64_t name_bytes_left; /* any number of stubs can lead to one long name */
};

/* A relocation without a symbol can select an indirect function by its resolver's address. */
static void index_resolvers(const symbol_array *symbols, struct map *resolvers)
{
    for (uint32_t id = 0; id < symbols->count; id++) {
        const struct symbol *symbol = &symbols->items[id];
        if (symbol->type != SYMBOL_INDIRECT)
            continue;
        uint32_t *known = map_slot(resolvers, symbol->address);
        if (*known == NO_ID || strlen(symbol->name) < strlen(symbols->items[*known].name))
            *known = id;
    }
}

static void read_relocations(struct plt_reader *reader)
{
    const symbol_array *symbols = &binary_with_symbols(reader->binary)->symbols;
    AUTO(map_deinit) struct map resolvers = {0};
    index_resolvers(symbols, &resolvers);
    for (struct relocation_walk walk = {.section.elf = reader->binary->elf};
         relocation_walk_next(&walk);) {
        uint32_t resolver = GELF_R_SYM(walk.entry.r_info)
                                ? NO_ID
                                : map_get(&resolvers, (uint64_t)walk.entry.r_addend);
        const char *name =
            resolver == NO_ID ? relocation_walk_symbol(&walk) : symbols->items[resolver].name;
        uint32_t target = name ? (uint32_t)reader->targets.count : NO_ID;
        if (strcmp(walk.section.name, ".rela.plt") == 0)
            array_push(&reader->lazy_targets, target);
        if (name) {
            *map_slot(&reader->target_of_slot, walk.entry.r_offset) = target;
            array_push(&reader->targets, name);
        }
    }
}

static void add_stub(struct plt_reader *reader, uint64_t address, uint64_t size, uint32_t target)
{
    const char *name = target == NO_ID ? "" : reader->targets.items[target];
    if (!*name || !reader->name_bytes_left)
        return;
    AUTO_FREE char *stub = string_format("%.*s@plt", (int)strcspn(name, "@"), name);
    size_t length = strlen(stub);
    reader->name_bytes_left -= MIN(length, reader->name_bytes_left);
    array_push(reader->stubs, (struct symbol){.name = arena_copy(reader->names, stub, length),
                                              .address = address,
                                              .size = size,
                                              .in_code = true});
}

static bool skip_bytes(struct cursor *in, const char *bytes)
{
    size_t size = strlen(bytes);
    return cursor_left(in) >= size && memcmp(in->bytes.data + in->offset, bytes, size) == 0 &&
           cursor_take(in, size);
}

/* Every linker's stub is an indirect jump through its slot, after at most three other things. */
static void read_x86_stubs(struct plt_reader *reader, const struct section *section)
{
    bool is_64 = reader->binary->machine == EM_X86_64;
    for (uint64_t offset = 0; offset < section->size; offset += 8) {
        struct cursor in =
            cursor_of((struct bytes){section->code, section->size}, (struct encoding){0});
        cursor_seek(&in, offset);
        skip_bytes(&in, is_64 ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb"); /* endbr */
        if (skip_bytes(&in, is_64 ? "\x41\xbb" : "\xb9"))                 /* mold's index */
            cursor_u32(&in);
        skip_bytes(&in, "\xf2"); /* bnd */
        uint64_t base = reader->table_address;
        if (skip_bytes(&in, "\xff\x25"))
            base = is_64 ? section->address + in.offset + 4 : 0;
        else if (is_64 || !skip_bytes(&in, "\xff\xa3"))
            continue;
        uint64_t slot = base + sign_extend(cursor_u32(&in), 32);
        bool is_short = in.offset - offset <= 7 && !skip_bytes(&in, "\x68"); /* no push follows */
        add_stub(reader, section->address + offset, is_short ? 8 : 16,
                 map_get(&reader->target_of_slot, is_64 ? slot : (uint32_t)slot));
        offset += is_short ? 0 : 8;
    }
}

/* adrp x16, page; ldr x17, [x16, offset]; add; br */
static void read_aarch64_stubs(struct plt_reader *reader, const struct section *section)
{
    struct cursor in =
        cursor_of((struct bytes){section->code, section->size}, (struct encoding){0});
    for (uint32_t page = 0; cursor_left(&in) >= 4;) {
        uint32_t load = cursor_u32(&in);
        if ((page & 0x9f00001f) == 0x90000010 && (load & 0xffc003ff) == 0xf9400211) {
            uint64_t address = section->address + in.offset - 8;
            uint64_t pages = sign_extend((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);
            uint64_t slot = ((address >> 12) + pages) << 12 | (uint64_t)(load >> 10 & 0x1ff) << 3;
            add_stub(reader, address, 16, map_get(&reader->target_of_slot, slot));
        }
        page = load;
    }
}

/* add ip, pc, #a; add ip, ip, #b; ldr pc, [ip, #c]! */
static void read_arm_stubs(struct plt_reader *reader, const struct section *section)
{
    for (uint64_t offset = 0; offset + 12 <= section->size; offset += 4) {
        struct cursor in =
            cursor_of((struct bytes){section->code + offset, 12}, (struct encoding){0});
        uint32_t high = cursor_u32(&in);
        uint32_t middle = cursor_u32(&in);
        uint32_t low = cursor_u32(&in);
        if (high >> 8 != 0xe28fc6 || middle >> 8 != 0xe28cca || low >> 12 != 0xe5bcf)
            continue;
        uint64_t address = section->address + offset;
        uint64_t slot = address + 8 + ((high & 0xff) << 20 | (middle & 0xff) << 12 | (low & 0xfff));
        /* Thumb code enters through a `bx pc` just before. */
        uint64_t lead = offset && memcmp(section->code + offset - 4, "\x78\x47", 2) == 0 ? 4 : 0;
        add_stub(reader, address - lead, 12 + lead, map_get(&reader->target_of_slot, slot));
    }
}

/* On s390 and RISC-V, stubs follow a header in their relocations' order, if the sizes add up. */
static void read_ordered_stubs(struct plt_reader *reader, const struct section *section)
{
    enum { HEADER_SIZE = 32 };
    uint64_t size = reader->binary->machine == EM_S390 ? 32 : 16;
    if (section->size != HEADER_SIZE + reader->lazy_targets.count * size)
        return;
    for (size_t stub = 0; stub < reader->lazy_targets.count; stub++)
        add_stub(reader, section->address + HEADER_SIZE + stub * size, size,
                 reader->lazy_targets.items[stub]);
}

void read_plt_stubs(const struct binary *binary, symbol_array *stubs, struct arena *names)
{
    struct plt_reader reader = {.binary = binary,
                                .stubs = stubs,
                                .names = names,
                                .name_bytes_left = elf_image(binary->elf).size * MAX_OVERLAP};
    read_relocations(&reader);
    if (!elf_section_named(binary, ".got.plt", &reader.table_address).size)
        elf_section_named(binary, ".got", &reader.table_address);

    array_each (section, &binary->sections) {
        if (!section->code ||
            !(starts_with(section->name, ".plt") || starts_with(section->name, ".iplt")))
            continue;
        if (binary->machine == EM_X86_64 || binary->machine == EM_386)
            read_x86_stubs(&reader, section);
        else if (binary->machine == EM_AARCH64)
            read_aarch64_stubs(&reader, section);
        else if (binary->machine == EM_ARM)
            read_arm_stubs(&reader, section);
        else if (binary->machine == EM_S390 || binary->machine == EM_RISCV)
            read_ordered_stubs(&reader, section);
    }
    free(reader.targets.items);
    free(reader.lazy_targets.items);
    map_deinit(&reader.target_of_slot);
}
