#include "analysis/sprof_table.h"

#include "base/sort.h"

static bool is_taken(const struct symbol *symbol)
{
    return symbol->size && (symbol->type == SYMBOL_FUNCTION || symbol->type == SYMBOL_UNTYPED);
}

static bool displaces(const struct symbol *newcomer, const struct symbol *holder)
{
    if (newcomer->hidden != holder->hidden)
        return holder->hidden;
    return newcomer->name[0] != '_' &&
           (holder->name[0] == '_' ||
            (holder->binding == BINDING_WEAK && newcomer->binding != BINDING_WEAK));
}

static void add_functions(struct sprof_table *table, const symbol_array *symbols)
{
    AUTO_FREE ARRAY(struct keyed_id) order = {0};
    for (uint32_t id = 0; id < symbols->count; id++)
        if (is_taken(&symbols->items[id]))
            array_push(&order, (struct keyed_id){symbols->items[id].address, id});
    sort_keyed_ids(order.items, order.count);
    for (size_t i = 0; i < order.count; i++) {
        const struct symbol *symbol = &symbols->items[order.items[i].id];
        if (!i || order.items[i - 1].key != symbol->address)
            array_push(&table->functions, (struct sprof_function){.symbol = symbol});
        else if (displaces(symbol, array_last(&table->functions).symbol))
            array_last(&table->functions).symbol = symbol;
    }
}

/* Moves `*next` past the functions that start at or before the address, which must not go down. */
static uint32_t advance(const struct sprof_table *table, uint32_t *next, uint64_t address)
{
    const struct sprof_function *functions = table->functions.items;
    while (*next < table->functions.count && functions[*next].symbol->address <= address)
        ++*next;
    const struct symbol *symbol = *next ? functions[*next - 1].symbol : NULL;
    return symbol && address - symbol->address < symbol->size ? *next - 1 : NO_ID;
}

static void add_ticks(struct sprof_table *table, const struct histogram *histogram)
{
    uint32_t next = 0;
    array_each (bin, &histogram->bins) {
        uint32_t function = advance(table, &next, histogram_bin_start(histogram, bin->index));
        if (function != NO_ID)
            table->functions.items[function].ticks += bin->ticks;
        *(function != NO_ID ? &table->ticks : &table->stray_ticks) += bin->ticks;
    }
}

static uint32_t *functions_of_locations(const struct sprof_table *table,
                                        const struct profile *profile)
{
    size_t count = profile->locations.count;
    AUTO_FREE struct keyed_id *order = allocate(count, sizeof *order);
    for (uint32_t id = 0; id < count; id++)
        order[id] = (struct keyed_id){profile->locations.items[id].address.offset, id};
    sort_keyed_ids(order, count);
    uint32_t *functions = allocate(count, sizeof *functions);
    uint32_t next = 0;
    for (size_t i = 0; i < count; i++)
        functions[order[i].id] = advance(table, &next, order[i].key);
    return functions;
}

/* Arcs with an end in no symbol keep a row each. Outside callers join the latest such row. */
static void add_calls(struct sprof_table *table, const struct profile *profile)
{
    AUTO_FREE uint32_t *function_of = functions_of_locations(table, profile);
    AUTO_FREE uint32_t *unknown_caller = ids_create(table->functions.count);
    AUTO(map_deinit) struct map pairs = {0};
    array_each (arc, &profile->arcs) {
        struct sprof_call call = {arc->from == NO_ID ? NO_ID : function_of[arc->from],
                                  function_of[arc->to], arc->calls};
        if (call.to == NO_ID) {
            table->stray_calls += call.count;
            array_push(&table->calls, call);
            continue;
        }
        table->functions.items[call.to].calls += call.count;
        uint32_t *row = call.from == NO_ID ? &unknown_caller[call.to]
                                           : map_slot(&pairs, map_pair(call.from, call.to));
        if (*row == NO_ID || (call.from == NO_ID && arc->from != NO_ID)) {
            *row = (uint32_t)table->calls.count;
            array_push(&table->calls, call);
        } else {
            table->calls.items[*row].count += call.count;
        }
    }
}

void sprof_table_init(struct sprof_table *table, const struct profile *profile,
                      const struct binary *library)
{
    *table = (struct sprof_table){0};
    add_functions(table, &binary_with_symbols(library)->symbols);
    array_each (histogram, &profile->histograms)
        add_ticks(table, histogram);
    add_calls(table, profile);
    groups_init_by(&table->callers, table->functions.count, &table->calls, to);
    groups_init_by(&table->callees, table->functions.count, &table->calls, from);
}

void sprof_table_deinit(struct sprof_table *table)
{
    free(table->functions.items);
    free(table->calls.items);
    groups_deinit(&table->callers);
    groups_deinit(&table->callees);
}
