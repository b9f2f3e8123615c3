#include "symbols/binary/binary.h"

#include <libelf.h>
#include <unistd.h>

#include "base/files.h"

static void destroy_one_file(struct binary *binary)
{
    elf_end(binary->elf);
    arena_deinit(&binary->names);
    free(binary->owned_data);
    free(binary->symbols.items);
    free(binary->imports.items);
    free(binary->sections.items);
    free(binary->segments.items);
    range_index_deinit(&binary->code_by_address);
    range_index_deinit(&binary->code_by_offset);
    free(binary->build_id);
    free(binary->path);
    free(binary);
}

void binary_destroy(struct binary *binary)
{
    while (binary) {
        struct binary *debug = binary->debug;
        if (binary->alternate)
            destroy_one_file(binary->alternate);
        destroy_one_file(binary);
        binary = debug;
    }
}

void binary_release(struct binary **binary)
{
    binary_destroy(*binary);
    *binary = NULL;
}

struct error *binary_check_unchanged(const struct binary *binary)
{
    const struct stat *then = &binary->status;
    struct stat now;
    if (!binary->elf || stat(binary->path, &now) != 0 || now.st_dev != then->st_dev ||
        now.st_ino != then->st_ino)
        return NULL;
    if (now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
        now.st_mtim.tv_nsec == then->st_mtim.tv_nsec)
        return NULL;
    return error_create("%s: the file changed after it was read; run hotarc again", binary->path);
}

bool binary_link_address(const struct binary *binary, enum address_space space, uint64_t offset,
                         uint64_t *address)
{
    if (space == ADDRESS_UNMAPPED)
        return false;
    if (space != ADDRESS_FILE_OFFSET) {
        /* As a conditional expression, GCC 14.2 reads the segment even if there is none. */
        *address = offset;
        if (space == ADDRESS_LOAD_RELATIVE && binary->segments.count)
            *address += binary->segments.items[0].address - binary->segments.items[0].offset;
        return binary_code_section(binary, *address) != NULL;
    }
    /* The address's own offset picks the segment: lld starts a mapping in the segment before. */
    uint32_t id = range_index_find(&binary->code_by_offset, offset);
    if (id == NO_ID)
        return false;
    *address = offset - binary->segments.items[id].offset + binary->segments.items[id].address;
    return true;
}

const struct section *binary_code_section(const struct binary *binary, uint64_t address)
{
    uint32_t id = range_index_find(&binary->code_by_address, address);
    return id == NO_ID ? NULL : &binary->sections.items[id];
}

struct bytes binary_code(const struct binary *binary, uint64_t address)
{
    const struct section *section = binary_code_section(binary, address);
    if (!section || !section->code)
        return (struct bytes){0};
    uint64_t offset = address - section->address;
    return (struct bytes){section->code + offset, section->size - offset};
}

const struct binary *binary_with_symbols(const struct binary *binary)
{
    return binary->stripped && binary->debug && !binary->debug->stripped ? binary->debug : binary;
}

const struct binary *binary_with_dwarf(const struct binary *binary)
{
    if (binary->has_dwarf)
        return binary;
    return binary->debug && binary->debug->has_dwarf ? binary->debug : NULL;
}

static bool is_version_of(const char *symbol, const char *name)
{
    size_t length = strlen(name);
    return strncmp(symbol, name, length) == 0 && (!symbol[length] || symbol[length] == '@');
}

bool binary_mentions(const struct binary *binary, const char *name)
{
    array_each (import, &binary->imports)
        if (is_version_of(*import, name))
            return true;
    array_each (symbol, &binary_with_symbols(binary)->symbols)
        if (is_version_of(symbol->name, name))
            return true;
    return false;
}

bool binary_has_build_id(const struct binary *binary, const char *build_id)
{
    if (!build_id || !binary->build_id || !starts_with(build_id, binary->build_id))
        return false;
    const char *padding = build_id + strlen(binary->build_id);
    return !padding[strspn(padding, "0")];
}

bool build_id_is_valid(const char *build_id)
{
    return build_id && strlen(build_id) > 2 && !build_id[strspn(build_id, "0123456789abcdef")];
}

char *build_id_format(struct bytes bytes)
{
    struct buffer digits = {0};
    buffer_hex(&digits, bytes);
    return bytes.size ? buffer_release(&digits) : NULL;
}

bool binary_same_code(const struct binary *a, const struct binary *b)
{
    if (a->build_id || b->build_id)
        return binary_has_build_id(a, b->build_id);
    array_each (section, &a->sections) {
        struct bytes code = binary_code(b, section->address);
        if (section->code && section->size &&
            (code.size != section->size || memcmp(code.data, section->code, code.size) != 0))
            return false;
    }
    return true;
}
