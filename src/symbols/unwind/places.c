#include "symbols/unwind/places.h"

#include "symbols/code/call_sites.h"

void stack_walker_deinit(struct stack_walker *walker)
{
    array_each (table, &walker->tables) {
        if (*table && (*table)->binary)
            rule_table_deinit(*table);
        free(*table);
    }
    free(walker->tables.items);
}

static struct rule_table *table_of(struct stack_walker *walker, uint32_t module,
                                   const struct architecture *architecture)
{
    while (walker->tables.count <= module)
        array_push(&walker->tables, NULL);
    struct rule_table **table = &walker->tables.items[module];
    if (!*table) {
        *table = allocate_zeroed(1, sizeof **table);
        const struct binary *binary = walker->binary_of(walker->context, module);
        if (binary && binary->elf && binary->machine == architecture->machine)
            rule_table_init(*table, binary, architecture);
    }
    return (*table)->architecture == architecture ? *table : NULL;
}

struct code_place place_of(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                           uint64_t address)
{
    struct mapped_code code;
    struct code_place place = {snapshot->find_code(snapshot->process, address, &code)};
    place.table = place.is_code ? table_of(walker, code.module, snapshot->architecture) : NULL;
    if (place.table && !binary_link_address(place.table->binary, ADDRESS_FILE_OFFSET,
                                            address - code.start + code.offset, &place.address))
        place.table = NULL;
    return place;
}

bool could_be_return_address(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                             uint64_t address)
{
    struct code_place call = place_of(walker, snapshot, address - 1);
    return call.is_code && (!call.table || follows_call(call.table->binary, call.address + 1));
}

bool is_go_code(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                uint64_t address)
{
    struct code_place place = place_of(walker, snapshot, address);
    return place.table && place.table->is_go;
}
