#include "symbols/binary/function_table.h"

#include "base/containers/search.h"
#include "base/containers/sort.h"
#include "symbols/binary/plt.h"
#include "symbols/binary/unwind_ranges.h"

/* Not ARM's $t and $d, local labels, or mold's names for stubs. */
static bool names_code(const struct symbol *symbol)
{
    if (!symbol->in_code || symbol->type == SYMBOL_DATA)
        return false;
    struct text name = text_of(symbol->name);
    return symbol->name[0] != '$' && symbol->name[0] != '@' && !text_starts_with(name, ".L") &&
           !text_ends_with(name, "$plt") && !text_ends_with(name, "$pltgot");
}

static void take_symbols(struct function_table *table, const symbol_array *symbols)
{
    array_each (symbol, symbols) {
        if (!names_code(symbol))
            continue;
        array_push(&table->symbols, *symbol);
        const char *version = strchr(symbol->name, '@');
        /* Go's names hold module versions such as yaml@v3, but never ELF's. */
        if (!version || strchr(version, '/') || (version[1] == 'v' && is_digit(version[2])))
            continue;
        struct symbol *plain = &array_last(&table->symbols);
        plain->name = arena_copy(&table->names, symbol->name, (size_t)(version - symbol->name));
        plain->hidden |= version[1] != '@'; /* kept only for old programs */
    }
}

/* Of two aliases, the one a programmer would recognise. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
    int order = COMPARE(a->type != SYMBOL_UNTYPED, b->type != SYMBOL_UNTYPED);
    if (!order) /* an empty function, such as an unused .cold part, shares the next one's address */
        order = COMPARE(a->size != 0, b->size != 0);
    if (!order)
        order = COMPARE(a->binding != BINDING_LOCAL, b->binding != BINDING_LOCAL);
    if (!order)
        order = COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
    if (!order)
        order = COMPARE(b->hidden, a->hidden);
    if (!order)
        order = COMPARE(a->binding, b->binding);
    if (!order)
        order = COMPARE(strlen(b->name), strlen(a->name));
    if (order)
        return order > 0;
    /* Of a constructor's C1 and C2, DWARF knows the second. */
    return starts_with(a->name, "_Z") ? strcmp(a->name, b->name) > 0 : strcmp(a->name, b->name) < 0;
}

static void add_symbol(extent_array *extents, const struct symbol *symbol)
{
    struct extent extent = {symbol->address, symbol->address + symbol->size, symbol};
    struct extent *last = extents->count ? &array_last(extents) : NULL;
    if (last && last->start == extent.start) {
        last->end = MAX(last->end, extent.end);
        if (is_better(symbol, last->symbol))
            last->symbol = symbol;
    } else if (!last || extent.start >= last->end || symbol->size) { /* not just a label inside */
        array_push(extents, extent);
    }
}

static void list_symbols(const struct function_table *table, extent_array *extents)
{
    AUTO_FREE ARRAY(struct keyed_id) order = {0};
    for (uint32_t id = 0; id < table->symbols.count; id++)
        array_push(&order, (struct keyed_id){table->symbols.items[id].address, id});
    sort_keyed_ids(order.items, order.count);
    array_each (entry, &order)
        add_symbol(extents, &table->symbols.items[entry->id]);
}

/* In assembly one symbol can lie inside another, which then goes on after it. */
static void resume_outer_symbols(extent_array *extents)
{
    AUTO_FREE struct extent *listed = extents->items;
    size_t count = extents->count;
    AUTO_FREE extent_array open = {0};
    *extents = (extent_array){0};
    uint64_t reached = 0;
    for (size_t i = 0; i <= count; i++) {
        uint64_t next = i < count ? listed[i].start : UINT64_MAX;
        while (open.count && reached < next) {
            struct extent outer = array_last(&open);
            if (outer.end > reached)
                array_push(extents, (struct extent){reached, outer.end, outer.symbol});
            reached = MAX(reached, outer.end);
            open.count -= outer.end <= next;
        }
        if (i == count)
            break;
        array_push(extents, listed[i]);
        array_push(&open, listed[i]);
        reached = MAX(listed[i].start, listed[i].end);
    }
}

static int by_start(const void *a, const void *b)
{
    const struct extent *first = a;
    const struct extent *second = b;
    return first->start != second->start ? COMPARE(first->start, second->start)
                                         : COMPARE(first->end, second->end);
}

/* Adds the unwind ranges that no symbol accounts for, and ends sizeless symbols by theirs. */
static void merge_ranges(const extent_array *named, const extent_array *ranges, extent_array *all)
{
    size_t next = 0;
    array_each (range, ranges) {
        while (next < named->count && named->items[next].start <= range->start)
            array_push(all, named->items[next++]);
        struct extent *last = all->count ? &array_last(all) : NULL;
        if (last && last->start == range->start && last->end <= last->start)
            last->end = range->end;
        else if (!last || (last->start < range->start && last->end <= range->start))
            array_push(all, *range);
    }
    while (next < named->count)
        array_push(all, named->items[next++]);
}

/*
 * A symbol without a size, as assembly leaves them, runs to the next function or its section's end.
 * In a stripped file the next function may be unknown, so there it covers only its first byte.
 */
static void settle_ends(extent_array *extents, const struct binary *binary)
{
    bool is_complete = !binary_with_symbols(binary)->stripped;
    size_t kept = 0;
    for (size_t i = 0; i < extents->count; i++) {
        struct extent extent = extents->items[i];
        if (extent.end <= extent.start) {
            const struct section *section = binary_code_section(binary, extent.start);
            if (section)
                extent.end = is_complete ? section->address + section->size : extent.start + 1;
        }
        if (i + 1 < extents->count)
            extent.end = MIN(extent.end, extents->items[i + 1].start);
        if (extent.start < extent.end)
            extents->items[kept++] = extent;
    }
    extents->count = kept;
}

void function_table_init(struct function_table *table, const struct binary *binary)
{
    *table = (struct function_table){0};
    const struct binary *holder = binary_with_symbols(binary);
    take_symbols(table, &holder->symbols);
    if (holder->is_embedded)
        take_symbols(table, &binary->symbols);
    read_plt_stubs(binary, &table->symbols, &table->names);

    AUTO_FREE extent_array named = {0};
    AUTO_FREE extent_array ranges = {0};
    list_symbols(table, &named);
    resume_outer_symbols(&named);
    read_unwind_ranges(binary, &ranges);
    if (ranges.count)
        qsort(ranges.items, ranges.count, sizeof *ranges.items, by_start);
    merge_ranges(&named, &ranges, &table->extents);
    settle_ends(&table->extents, binary);
}

void function_table_deinit(struct function_table *table)
{
    free(table->extents.items);
    free(table->symbols.items);
    arena_deinit(&table->names);
    *table = (struct function_table){0};
}

size_t function_table_seek(const struct function_table *table, uint64_t address)
{
    return FIRST_WHERE(at, table->extents.count, table->extents.items[at].end > address);
}

const struct extent *function_table_find(const struct function_table *table, uint64_t address)
{
    size_t position = function_table_seek(table, address);
    if (position == table->extents.count || table->extents.items[position].start > address)
        return NULL;
    return &table->extents.items[position];
}
