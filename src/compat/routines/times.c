/* routines_analyze(): cycles, then what is shown and counted, then time, all in linear time. */
#include "base/containers/sort.h"
#include "compat/routines/orders.h"
#include "model/components.h"

enum { LOOKAHEAD = 8 };

/*
 * Both passes visit routines, their arcs and the routines beyond at random, each step leading to
 * the next. Fetching every step one turn before the next one lets the cache misses overlap.
 */
PREFETCHER void prefetch_ahead(const struct routine_graph *graph, const struct groups *arcs,
                               const uint32_t *order, size_t at, ptrdiff_t direction)
{
    if (at < LOOKAHEAD || at + LOOKAHEAD >= graph->symbol_count)
        return;
    __builtin_prefetch(&arcs->starts[order[at + 7 * direction]]);
    __builtin_prefetch(groups_get(arcs, order[at + 5 * direction]).items);
    prefetch_routine(graph, order[at + 3 * direction]);
    struct ids ids = groups_get(arcs, order[at + 3 * direction]);
    for (size_t i = 0; i < ids.count; i++)
        __builtin_prefetch(&graph->calls.items[ids.items[i]]);
    ids = groups_get(arcs, order[at + direction]);
    for (size_t i = 0; i < ids.count; i++) {
        const struct routine_call *call = &graph->calls.items[ids.items[i]];
        prefetch_routine(graph, arcs == &graph->callers ? call->from : call->to);
    }
}

/* Adds each repeated pair to its first appearance. */
static void join_repeated_calls(struct routine_graph *graph)
{
    struct routine_call *calls = graph->calls.items;
    AUTO(groups_deinit) struct groups by_caller;
    groups_init_by(&by_caller, graph->symbol_count, &graph->calls, from);
    AUTO_FREE struct sighting {
        uint32_t caller_plus_one, call;
    } *latest = allocate_zeroed(graph->symbol_count, sizeof *latest);
    for (uint32_t caller = 0; caller < graph->symbol_count; caller++) {
        struct ids made = groups_get(&by_caller, caller);
        for (size_t i = 0; i < made.count; i++) {
            struct routine_call *call = &calls[made.items[i]];
            if (latest[call->to].caller_plus_one != caller + 1) {
                latest[call->to] = (struct sighting){caller + 1, made.items[i]};
                continue;
            }
            calls[latest[call->to].call].count += call->count;
            call->from = NO_ID;
        }
    }
    size_t kept = 0;
    array_each (call, &graph->calls)
        if (call->from != NO_ID)
            calls[kept++] = *call;
    graph->calls.count = kept;
}

/* The search takes a routine's callees from the last recorded to the first. */
static void find_components(const struct routine_graph *graph, struct components *components)
{
    size_t count = graph->calls.count;
    AUTO_FREE uint32_t *positions = ids_in_order(count);
    AUTO_FREE uint32_t *targets = allocate(count, sizeof *targets);
    for (uint32_t id = 0; id < graph->symbol_count; id++) {
        struct ids made = groups_get(&graph->callees, id);
        for (size_t i = 0; i < made.count; i++)
            targets[graph->callees.starts[id + 1] - 1 - i] = graph->calls.items[made.items[i]].to;
    }
    struct groups out = {graph->callees.starts, positions};
    components_init(components, graph->symbol_count, &out, targets);
}

/* Cycles are numbered by the address of the member that the search entered first. */
static void add_cycles(struct routine_graph *graph, const struct components *components)
{
    size_t count = graph->symbol_count;
    AUTO_FREE uint32_t *by_arrival = allocate(count, sizeof *by_arrival);
    AUTO_FREE uint32_t *heads = ids_create(components->count);
    for (uint32_t id = 0; id < count; id++)
        by_arrival[components->arrival[id]] = id;
    for (size_t i = count; i--;)
        heads[components->of_node[by_arrival[i]]] = by_arrival[i];

    graph->units = allocate(count, sizeof *graph->units);
    AUTO_FREE uint32_t *cycle_by_arrival = ids_create(count);
    for (uint32_t id = 0; id < count; id++) {
        if (heads[components->of_node[id]] != id)
            continue;
        struct ids members = groups_get(&components->members, components->of_node[id]);
        uint32_t unit = members.count > 1 ? (uint32_t)graph->routines.count : id;
        if (unit != id)
            array_push(&graph->routines, (struct routine){.unit = unit, .is_function = true});
        for (size_t i = 0; i < members.count; i++) {
            graph->routines.items[members.items[i]].unit = graph->units[members.items[i]] = unit;
            if (unit != id)
                cycle_by_arrival[components->arrival[members.items[i]]] = unit - (uint32_t)count;
        }
    }
    size_t cycle_count = graph->routines.count - count;
    groups_init(&graph->members, cycle_count, cycle_by_arrival, sizeof(uint32_t), count);
    for (size_t i = 0; i < graph->members.starts[cycle_count]; i++)
        graph->members.rows[i] = by_arrival[graph->members.rows[i]];
}

static void count_calls(struct routine_graph *graph)
{
    array_each (call, &graph->calls) {
        if (&array_last(&graph->calls) - call > 2 * LOOKAHEAD)
            prefetch_routine(graph, call[2 * LOOKAHEAD].to);
        struct routine *callee = &graph->routines.items[call->to];
        *(call->from == call->to ? &callee->self_calls : &callee->calls) += call->count;
        if (callee->unit != call->to && call->from != call->to) {
            struct routine *cycle = &graph->routines.items[callee->unit];
            *(call_is_inner(graph, call) ? &cycle->self_calls : &cycle->calls) += call->count;
        }
    }
}

/* A cycle's members in search order, or else the routine alone. */
static struct ids unit_members(const struct routine_graph *graph, const struct routine *unit)
{
    uint32_t cycle = routine_cycle_number(graph, unit->unit);
    return cycle ? groups_get(&graph->members, cycle - 1) : (struct ids){&unit->unit, 1};
}

/* Gives a unit what its outside callers pass down, and returns whether it has any. */
static bool inherit(struct routine_graph *graph, struct routine *unit)
{
    bool is_called = false;
    struct ids members = unit_members(graph, unit);
    for (size_t m = 0; m < members.count; m++) {
        struct ids received = groups_get(&graph->callers, members.items[m]);
        for (size_t i = received.count; i--;) {
            const struct routine_call *call = &graph->calls.items[received.items[i]];
            const struct routine *caller = &graph->routines.items[call->from];
            if (call_is_inner(graph, call))
                continue;
            is_called = true;
            unit->shown |= caller->shown;
            if (unit->calls)
                unit->fraction += caller->fraction * ((double)call->count / (double)unit->calls);
        }
    }
    return is_called;
}

static bool is_only_excluded(const struct routine *routine, enum selection selection)
{
    return (routine->lists & EXCLUDED(selection)) && !(routine->lists & selection);
}

static bool has_timed_caller(const struct routine_graph *graph, uint32_t id)
{
    struct ids received = groups_get(&graph->callers, id);
    for (size_t i = 0; i < received.count; i++) {
        uint32_t caller = graph->calls.items[received.items[i]].from;
        if (!(graph->routines.items[caller].lists & EXCLUDED(SELECT_TIME)))
            return true;
    }
    return false;
}

static void apply_lists(struct routine_graph *graph, const struct routine_policy *policy,
                        uint32_t id, bool is_called)
{
    struct routine *routine = &graph->routines.items[id];
    const struct routine *unit = &graph->routines.items[routine->unit];
    if (unit->shown)
        routine->shown = !is_only_excluded(routine, SELECT_GRAPH);
    else if (policy->hides_descendants && is_called)
        routine->shown = routine->lists & SELECT_GRAPH;
    else
        routine->shown = routine_passes(graph, routine, SELECT_GRAPH);

    if (unit->fraction == 0)
        routine->fraction = routine_passes(graph, routine, SELECT_TIME);
    else if (is_only_excluded(routine, SELECT_TIME) &&
             (!policy->excludes_time_once || has_timed_caller(graph, id)))
        routine->fraction = 0;
    else
        routine->fraction = unit->fraction;
    routine->graph_self = routine->ticks * routine->fraction;
    graph->graph_ticks += routine->graph_self;
}

static void total_cycle(struct routine_graph *graph, struct routine *cycle)
{
    struct ids members = unit_members(graph, cycle);
    for (size_t i = 0; i < members.count; i++)
        if (graph->routines.items[members.items[i]].fraction != 0)
            cycle->ticks += graph->routines.items[members.items[i]].ticks;
    cycle->graph_self = cycle->fraction * cycle->ticks;
}

static void select_from_callers_down(struct routine_graph *graph,
                                     const struct routine_policy *policy,
                                     const struct components *components)
{
    for (uint32_t component = (uint32_t)components->count; component--;) {
        prefetch_ahead(graph, &graph->callers, components->members.rows,
                       components->members.starts[component], -1);
        struct ids members = groups_get(&components->members, component);
        struct routine *unit = &graph->routines.items[graph->routines.items[members.items[0]].unit];
        bool is_called = inherit(graph, unit);
        for (size_t i = members.count; i--;)
            apply_lists(graph, policy, members.items[i], is_called);
        if (members.count > 1)
            total_cycle(graph, unit);
    }
}

static void collect_from_callees(struct routine_graph *graph, uint32_t id)
{
    struct routine *routines = graph->routines.items;
    struct routine *caller = &routines[id];
    struct ids made = groups_get(&graph->callees, id);
    for (size_t i = made.count; i-- && caller->fraction != 0;) {
        struct routine_call *call = &graph->calls.items[made.items[i]];
        const struct routine *unit = &routines[graph->units[call->to]];
        if (call_is_inner(graph, call) || !call->count || !unit->calls ||
            routines[call->to].fraction == 0)
            continue;
        double ratio = (double)call->count / (double)unit->calls;
        double self = unit->ticks * ratio;
        double child = unit->child_ticks * ratio;
        call->self = self * caller->fraction;
        call->child = child * caller->fraction;
        double share = self + child;
        caller->child_ticks += share;
        caller->graph_child += caller->fraction * share;
        if (caller->unit != id) {
            routines[caller->unit].child_ticks += share;
            routines[caller->unit].graph_child += caller->fraction * share;
        }
    }
}

void routines_analyze(struct routine_graph *graph, const struct routine_policy *policy)
{
    graph->symbol_count = graph->routines.count;
    join_repeated_calls(graph);
    groups_init_by(&graph->callers, graph->symbol_count, &graph->calls, to);
    groups_init_by(&graph->callees, graph->symbol_count, &graph->calls, from);

    AUTO(components_deinit) struct components components;
    find_components(graph, &components);
    add_cycles(graph, &components);
    count_calls(graph);
    select_from_callers_down(graph, policy, &components);
    for (size_t i = 0; i < graph->symbol_count; i++) {
        prefetch_ahead(graph, &graph->callees, components.members.rows, i, 1);
        collect_from_callees(graph, components.members.rows[i]);
    }

    if (policy->skips_numbering)
        return;
    graph->by_number = routines_in_graph_order(graph);
    for (uint32_t i = 0; i < graph->routines.count; i++)
        graph->routines.items[graph->by_number[i]].number = i + 1;
}
