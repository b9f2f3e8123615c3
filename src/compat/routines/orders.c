#include "compat/routines/orders.h"

#include "base/containers/sort.h"

static double graph_total(const struct routine *routine)
{
    return routine->graph_self + routine->graph_child;
}

static int by_name(const void *context, uint32_t a, uint32_t b)
{
    const struct routine *routines = context;
    return strcmp(routines[a].name, routines[b].name);
}

static int by_calls_and_name(const void *context, uint32_t a, uint32_t b)
{
    const struct routine *routines = context;
    int order = COMPARE(routines[b].calls, routines[a].calls);
    return order ? order : by_name(context, a, b);
}

static bool is_underscored(const struct routine *routine)
{
    return routine->had_underscore || routine->name[0] == '_';
}

static int by_kind_and_calls(const void *context, uint32_t a, uint32_t b)
{
    const struct routine *routines = context;
    if (!routines[a].name || !routines[b].name)
        return !routines[b].name - !routines[a].name;
    int order = is_underscored(&routines[a]) - is_underscored(&routines[b]);
    return order ? order : by_calls_and_name(context, a, b);
}

/* The bits of a double that is not negative sort as the double does. */
static uint64_t longest_first(double ticks)
{
    uint64_t bits;
    memcpy(&bits, &ticks, sizeof bits);
    return ~bits;
}

static uint64_t graph_key(const struct routine *routine)
{
    return longest_first(graph_total(routine));
}

static uint64_t flat_key(const struct routine *routine)
{
    return longest_first(routine->ticks);
}

static uint64_t name_key(const struct routine *routine)
{
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof key && routine->name[i]; i++)
        key |= (uint64_t)(uint8_t)routine->name[i] << (56 - 8 * i);
    return key;
}

static uint64_t calls_key(const struct routine *routine)
{
    return ~routine->calls;
}

typedef uint64_t routine_key(const struct routine *routine);

/*
 * Radix sorts by each of `keys`, which end with NULL, do most of the work, so that few comparisons
 * have to visit the large table. `break_tie` orders routines whose first keys are equal.
 */
/* NOLINTNEXTLINE(misc-no-recursion): once per key */
static void sort_routines(const struct routine_graph *graph, uint32_t *ids, size_t count,
                          routine_key *const *keys, id_order *break_tie)
{
    enum { FEW = 64 };
    AUTO_FREE struct keyed_id *rows = allocate(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = (struct keyed_id){keys[0](&graph->routines.items[ids[i]]), ids[i]};
    sort_keyed_ids(rows, count);
    for (size_t first = 0, end = 1; end <= count; end++) {
        ids[end - 1] = rows[end - 1].id;
        if (end < count && rows[end].key == rows[first].key)
            continue;
        if (keys[1] && end - first > FEW)
            sort_routines(graph, ids + first, end - first, keys + 1, break_tie);
        else
            sort_ids(ids + first, end - first, break_tie, graph->routines.items);
        first = end;
    }
}

uint32_t *routines_in_graph_order(const struct routine_graph *graph)
{
    uint32_t *ids = ids_in_order(graph->routines.count);
    sort_routines(graph, ids, graph->routines.count, (routine_key *[]){graph_key, NULL},
                  by_kind_and_calls);
    return ids;
}

static void list_symbols(const struct routine_graph *graph, bool unused, id_array *ids)
{
    ids->count = 0;
    for (uint32_t id = 0; id < graph->symbol_count; id++) {
        const struct routine *routine = &graph->routines.items[id];
        if (!routine->has_no_rows && (unused || routine->calls || routine->ticks != 0))
            array_push(ids, id);
    }
}

void routines_in_flat_order(const struct routine_graph *graph, bool unused, id_array *ids)
{
    list_symbols(graph, unused, ids);
    size_t kept = 0;
    array_each (id, ids)
        if (routine_passes(graph, &graph->routines.items[*id], SELECT_FLAT))
            ids->items[kept++] = *id;
    ids->count = kept;
    sort_routines(graph, ids->items, ids->count,
                  (routine_key *[]){flat_key, calls_key, name_key, NULL}, by_calls_and_name);
}

void routines_in_index_order(const struct routine_graph *graph, bool unused, id_array *ids)
{
    list_symbols(graph, unused, ids);
    sort_routines(graph, ids->items, ids->count, (routine_key *[]){name_key, NULL}, by_name);
    for (size_t cycle = graph->symbol_count; cycle < graph->routines.count; cycle++)
        array_push(ids, (uint32_t)cycle);
}

static void copy_sorted(struct ids from, id_order *order, const void *context, id_array *ids)
{
    array_resize(ids, from.count);
    memcpy(ids->items, from.items, from.count * sizeof *from.items);
    sort_ids(ids->items, ids->count, order, context);
}

static int heaviest_member_first(const void *context, uint32_t a, uint32_t b)
{
    const struct routine *first = (const struct routine *)context + a;
    const struct routine *second = (const struct routine *)context + b;
    int order = COMPARE(graph_total(second), graph_total(first));
    return order ? order
                 : COMPARE(second->calls + second->self_calls, first->calls + first->self_calls);
}

void routine_members_in_order(const struct routine_graph *graph, uint32_t cycle, id_array *ids)
{
    struct ids members = groups_get(&graph->members, routine_cycle_number(graph, cycle) - 1);
    copy_sorted(members, heaviest_member_first, graph->routines.items, ids);
}

static int lightest_call_first(const void *context, uint32_t a, uint32_t b)
{
    const struct routine_graph *graph = context;
    const struct routine_call *first = &graph->calls.items[a];
    const struct routine_call *second = &graph->calls.items[b];
    /* Recursion carries no time, so this settles most pairs without looking at the routines. */
    int order = COMPARE(first->self + first->child, second->self + second->child);
    if (!order)
        order = (second->from == second->to) - (first->from == first->to);
    if (!order)
        order = call_is_inner(graph, second) - call_is_inner(graph, first);
    return order ? order : COMPARE(first->count, second->count);
}

static int heaviest_call_first(const void *context, uint32_t a, uint32_t b)
{
    return -lightest_call_first(context, a, b);
}

void routine_callers_in_order(const struct routine_graph *graph, uint32_t routine, id_array *ids)
{
    copy_sorted(groups_get(&graph->callers, routine), lightest_call_first, graph, ids);
}

void routine_callees_in_order(const struct routine_graph *graph, uint32_t routine, id_array *ids)
{
    copy_sorted(groups_get(&graph->callees, routine), heaviest_call_first, graph, ids);
}
