#include "symbols/function_table.h"

#include "base/sort.h"

static bool names_code(const struct symbol *symbol)
{
    bool is_marker = symbol->name[0] == '$' || starts_with(symbol->name, ".L");
    return symbol->in_code && symbol->type != SYMBOL_DATA && !is_marker;
}

/* Of two aliases, the one a programmer would recognise. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
    int order = COMPARE(a->type != SYMBOL_UNTYPED, b->type != SYMBOL_UNTYPED);
    if (!order)
        order = COMPARE(a->binding != BINDING_LOCAL, b->binding != BINDING_LOCAL);
    if (!order)
        order = COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
    if (!order)
        order = COMPARE(a->binding, b->binding);
    if (!order)
        order = COMPARE(strlen(b->name), strlen(a->name));
    return order ? order > 0 : strcmp(a->name, b->name) < 0;
}

static void add_symbol(struct function_table *table, const struct symbol *symbol)
{
    struct extent extent = {symbol->address, symbol->address + symbol->size, symbol};
    struct extent *last = table->extents.count ? &array_last(&table->extents) : NULL;
    if (last && last->start == extent.start) {
        last->end = MAX(last->end, extent.end);
        if (is_better(symbol, last->symbol))
            last->symbol = symbol;
    } else if (!last || extent.start >= last->end || symbol->size) { /* not just a label inside */
        array_push(&table->extents, extent);
    }
}

/* A symbol without a size, as assembly leaves them, runs to the next one or its section's end. */
static void settle_ends(struct function_table *table, const struct binary *binary)
{
    for (size_t i = 0; i < table->extents.count; i++) {
        struct extent *extent = &table->extents.items[i];
        if (extent->end <= extent->start) {
            const struct section *section = binary_code_section(binary, extent->start);
            extent->end = section ? section->address + section->size : extent->start;
        }
        if (i + 1 < table->extents.count)
            extent->end = MIN(extent->end, extent[1].start);
    }
}

void function_table_init(struct function_table *table, const struct binary *binary)
{
    const symbol_array *symbols = &binary_with_symbols(binary)->symbols;
    AUTO_FREE ARRAY(struct keyed_id) order = {0};
    for (uint32_t id = 0; id < symbols->count; id++)
        if (names_code(&symbols->items[id]))
            array_push(&order, (struct keyed_id){symbols->items[id].address, id});
    sort_keyed_ids(order.items, order.count);

    *table = (struct function_table){0};
    array_each (entry, &order)
        add_symbol(table, &symbols->items[entry->id]);
    settle_ends(table, binary);
}

void function_table_deinit(struct function_table *table)
{
    free(table->extents.items);
    *table = (struct function_table){0};
}

size_t function_table_seek(const struct function_table *table, uint64_t address)
{
    size_t low = 0;
    for (size_t high = table->extents.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->extents.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct extent *function_table_find(const struct function_table *table, uint64_t address)
{
    size_t position = function_table_seek(table, address);
    if (position == table->extents.count || table->extents.items[position].start > address)
        return NULL;
    return &table->extents.items[position];
}
