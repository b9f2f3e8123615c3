#include "compat/sprof/table.h"

#include "base/containers/sort.h"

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

/* A caller outside the library, until rows are joined. */
#define OUTSIDE (NO_ID - 1)

/* Arcs with an end in no symbol keep a row each. Outside callers join the latest such row. */
static void join_rows(struct sprof_partners *partners, uint32_t function, uint32_t *row_of)
{
    struct sprof_partner *rows = partners->rows;
    uint32_t start = partners->starts[function];
    uint32_t end = start;
    uint32_t unknown_row = NO_ID;
    for (uint32_t i = start; i < partners->ends[function]; i++) {
        struct sprof_partner partner = rows[i];
        uint32_t *row = partner.function < OUTSIDE ? &row_of[partner.function] : &unknown_row;
        if (*row >= start && *row < end && partner.function != NO_ID) {
            rows[*row].calls += partner.calls;
            continue;
        }
        *row = end;
        rows[end++] = (struct sprof_partner){partner.function == OUTSIDE ? NO_ID : partner.function,
                                             partner.calls};
    }
    partners->ends[function] = end;
}

/* A counting sort of the arcs by `owners`, so that the reports can read them straight through. */
static void partners_init(struct sprof_partners *partners, size_t function_count,
                          const struct profile *profile, const uint32_t *owners,
                          const uint32_t *others)
{
    size_t arc_count = profile->arcs.count;
    partners->rows = allocate(arc_count, sizeof *partners->rows);
    partners->starts = allocate_zeroed(function_count + 1, sizeof *partners->starts);
    partners->ends = allocate(function_count, sizeof *partners->ends);
    for (size_t i = 0; i < arc_count; i++)
        if (owners[i] < OUTSIDE)
            partners->starts[owners[i] + 1]++;
    for (size_t id = 0; id < function_count; id++) {
        partners->ends[id] = partners->starts[id];
        partners->starts[id + 1] += partners->starts[id];
    }
    for (size_t i = 0; i < arc_count; i++)
        if (owners[i] < OUTSIDE)
            partners->rows[partners->ends[owners[i]]++] =
                (struct sprof_partner){others[i], profile->arcs.items[i].calls};
    AUTO_FREE uint32_t *row_of = ids_create(function_count);
    for (uint32_t id = 0; id < function_count; id++)
        join_rows(partners, id, row_of);
}

static void partners_deinit(struct sprof_partners *partners)
{
    free(partners->rows);
    free(partners->starts);
    free(partners->ends);
}

static void add_calls(struct sprof_table *table, const struct profile *profile)
{
    AUTO_FREE uint32_t *function_of = functions_of_locations(table, profile);
    AUTO_FREE uint32_t *from = allocate(profile->arcs.count, sizeof *from);
    AUTO_FREE uint32_t *to = allocate(profile->arcs.count, sizeof *to);
    for (size_t i = 0; i < profile->arcs.count; i++) {
        const struct arc *arc = &profile->arcs.items[i];
        from[i] = arc->from == NO_ID ? OUTSIDE : function_of[arc->from];
        to[i] = function_of[arc->to];
        *(to[i] == NO_ID ? &table->stray_calls : &table->functions.items[to[i]].calls) +=
            arc->calls;
    }
    partners_init(&table->callers, table->functions.count, profile, to, from);
    partners_init(&table->callees, table->functions.count, profile, from, to);
}

void sprof_table_init(struct sprof_table *table, const struct profile *profile,
                      const struct binary *library)
{
    *table = (struct sprof_table){0};
    add_functions(table, &binary_with_symbols(library)->symbols);
    array_each (histogram, &profile->histograms)
        add_ticks(table, histogram);
    add_calls(table, profile);
}

void sprof_table_deinit(struct sprof_table *table)
{
    free(table->functions.items);
    partners_deinit(&table->callers);
    partners_deinit(&table->callees);
}
