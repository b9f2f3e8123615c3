#include "symbols/binary/containers.h"

void overlap_add(struct overlap *overlap, uint64_t offset, uint64_t size)
{
    if (offset <= overlap->file_size && size <= overlap->file_size - offset)
        add_saturating(&overlap->total, size);
}

struct error *overlap_check(const struct overlap *overlap, const char *parts)
{
    if (overlap->total <= overlap->file_size * MAX_OVERLAP)
        return NULL;
    return error_create("its %s overlap, and add up to over the limit of %d times its size", parts,
                        MAX_OVERLAP);
}

struct error *check_symbol_names(const struct binary *binary, uint64_t file_size)
{
    struct overlap names = {file_size};
    const char *file = NULL;
    array_each (symbol, &binary->symbols) {
        names.total += strlen(symbol->name);
        if (symbol->file && symbol->file != file) {
            file = symbol->file;
            names.total += strlen(file);
        }
        TRY(overlap_check(&names, "symbols' names"));
    }
    return NULL;
}

void index_code(struct binary *binary)
{
    for (size_t id = 0; id < binary->sections.count; id++) {
        const struct section *section = &binary->sections.items[id];
        if (section->executable)
            range_index_add(&binary->code_by_address, section->address, section->size, id);
    }
    for (size_t id = 0; id < binary->segments.count; id++) {
        const struct segment *segment = &binary->segments.items[id];
        if (segment->executable)
            range_index_add(&binary->code_by_offset, segment->offset, segment->memory_size, id);
    }
    range_index_finish(&binary->code_by_address);
    range_index_finish(&binary->code_by_offset);
}
