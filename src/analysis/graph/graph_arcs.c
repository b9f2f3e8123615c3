/* What arcs add to a Graph: call counts, cycles, and the cost of calls. */
#include "analysis/graph/graph_arcs.h"

#include "base/containers/sort.h"

static uint32_t host_frame(const struct profile *profile, uint32_t location)
{
    return (uint32_t)(location_host(profile, location) - profile->frames.items);
}

/* Callgrind calls a function f'2 when it is on the stack already. */
static bool is_reentry(const struct slice *slice, uint32_t id)
{
    const struct profile *profile = slice->profile;
    uint32_t callee = location_host(profile, profile->arcs.items[id].to)->function;
    return callee != slice->calls.callees[id] && profile->functions.items[callee].is_reentry;
}

bool arc_enters_own_clone(const struct slice *slice, uint32_t id)
{
    const struct profile *profile = slice->profile;
    const struct arc *arc = &profile->arcs.items[id];
    if (slice->calls.callers[id] != slice->calls.callees[id] || is_reentry(slice, id))
        return false;
    uint32_t callee = location_host(profile, arc->to)->function;
    return callee != slice->calls.callees[id] &&
           callee != location_host(profile, arc->from)->function;
}

/* Under filters, a call counts if its callee has kept some cost, or passes with this caller. */
static bool passes_filters(const struct graph *graph, const struct arc *arc, id_array *frames)
{
    const struct slice *slice = graph->slice;
    uint32_t callee = host_frame(slice->profile, arc->to);
    if (!slice->view->filtered || graph->costs[slice->nodes->of_frame[callee]].total != 0)
        return true;
    if (slice->labels_pass && !slice->labels_pass[NO_LABELS])
        return false;
    frames->count = 0;
    array_push(frames, callee);
    if (arc->from != NO_ID)
        array_push(frames, host_frame(slice->profile, arc->from));
    view_filter(slice->view, frames);
    return frames->count && frames->items[0] == callee;
}

static uint32_t callee_node(const struct slice *slice, const struct arc *arc)
{
    return slice->nodes->of_frame[host_frame(slice->profile, arc->to)];
}

bool arc_is_counted(const struct slice *slice, const struct arc *arc)
{
    return arc->calls || slice->profile->evidence == EVIDENCE_COUNTED_ARCS;
}

static bool is_recursive(const struct slice *slice, uint32_t id)
{
    return slice->calls.callers[id] == slice->calls.callees[id];
}

static double arc_cost(const struct slice *slice, uint32_t id)
{
    return slice->has_stacks || is_recursive(slice, id) ? 0 : slice->calls.costs[id];
}

static void add_to_callee(struct graph *graph, uint32_t id)
{
    const struct slice *slice = graph->slice;
    const struct arc *arc = &slice->profile->arcs.items[id];
    struct cost *called = &graph->costs[callee_node(slice, arc)];
    add_calls_of(is_recursive(slice, id) ? &called->recursive_calls : &called->calls, arc);
    called->has_calls |= arc_is_counted(slice, arc);
    called->present = true;
    /* The outer call's cost includes this one's, which the callee's own arcs will add again. */
    if (slice->nodes->granularity == BY_FUNCTION && is_reentry(slice, id))
        called->total -= arc_cost(slice, id);
}

static void add_to_caller(struct graph_builder *builder, uint32_t id, id_array *frames)
{
    struct graph *graph = builder->graph;
    const struct slice *slice = graph->slice;
    const struct arc *arc = &slice->profile->arcs.items[id];
    uint32_t caller = NO_ID;
    if (arc->from != NO_ID) {
        view_location_frames(slice->view, arc->from, frames);
        caller = slice->nodes->of_frame[frames->items[0]];
        if (!slice->view->filtered) {
            uint32_t host = array_last(frames);
            array_each (frame, frames) { /* a location's frames are numbered toward the root */
                graph->costs[slice->nodes->of_frame[*frame]].present = true;
                *frame = host--;
            }
            builder_add_path(builder, IDS_OF(frames), 0, arc_cost(slice, id));
        } else if (!graph->costs[caller].present && graph->costs[caller].total == 0) {
            return;
        }
    }
    if (builder->wants_edges) {
        struct edge *edge = builder_edge(builder, caller, callee_node(slice, arc));
        add_calls_of(&edge->calls, arc);
        edge->cost += arc_cost(slice, id);
        edge->has_calls |= arc_is_counted(slice, arc);
        edge->inlined = false;
    }
}

/* Callees come first: under filters, being called is what keeps a caller that cost nothing. */
static void add_calls(struct graph_builder *builder)
{
    struct graph *graph = builder->graph;
    const struct profile *profile = graph->slice->profile;
    AUTO_FREE id_array frames = {0};
    AUTO_FREE id_array kept = {0};
    for (uint32_t id = 0; id < profile->arcs.count; id++) {
        if (arc_enters_own_clone(graph->slice, id) ||
            !passes_filters(graph, &profile->arcs.items[id], &frames))
            continue;
        add_to_callee(graph, id);
        array_push(&kept, id);
    }
    array_each (id, &kept)
        add_to_caller(builder, *id, &frames);
    builder_flush(builder);
}

static int by_cycle_total(const void *context, uint32_t a, uint32_t b)
{
    const struct cycle *cycles = context;
    return COMPARE(cycles[b].total, cycles[a].total);
}

static struct cycle *sum_components(const struct slice *slice)
{
    const struct profile *profile = slice->profile;
    const struct calls *calls = &slice->calls;
    struct cycle *sums = allocate_zeroed(calls->cycles.count, sizeof *sums);
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        uint32_t function =
            calls_function_at(calls, profile, samples_stack(&profile->samples, row).items[0]);
        struct cycle *sum = &sums[calls->cycles.of_node[function]];
        sum->self += samples_values(&profile->samples, row)[slice->metric];
        sum->total = sum->self;
    }
    for (uint32_t arc = 0; arc < profile->arcs.count; arc++) {
        struct cycle *entered = &sums[calls->cycles.of_node[calls->callees[arc]]];
        bool is_internal = calls_within_cycle(calls, arc);
        if (calls->callers[arc] != calls->callees[arc])
            add_calls_of(is_internal ? &entered->internal_calls : &entered->calls,
                         &profile->arcs.items[arc]);
        if (!is_internal && calls->callers[arc] != NO_ID)
            sums[calls->cycles.of_node[calls->callers[arc]]].total += calls->costs[arc];
    }
    return sums;
}

/* Numbers the cycles, costliest first. */
static void add_cycles(struct graph *graph)
{
    const struct slice *slice = graph->slice;
    const struct components *components = &slice->calls.cycles;
    AUTO_FREE struct cycle *sums = sum_components(slice);
    AUTO_FREE id_array cycles = {0};
    for (uint32_t id = 0; id < components->count; id++)
        if (groups_get(&components->members, id).count > 1)
            array_push(&cycles, id);
    sort_ids(cycles.items, cycles.count, by_cycle_total, sums);

    AUTO_FREE uint32_t *numbers = allocate_zeroed(components->count, sizeof *numbers);
    array_each (id, &cycles) {
        array_push(&graph->cycles, sums[*id]);
        numbers[*id] = (uint32_t)graph->cycles.count;
    }
    for (size_t node = 0; node < slice->nodes->count; node++) {
        struct cost *cost = &graph->costs[node];
        cost->cycle = numbers[components->of_node[slice->nodes->items[node].function]];
        /* Recorded costs count a cycle once per turn, but no member costs more than all do. */
        if (cost->cycle && slice->basis == BASIS_RECORDED && !slice_is_change(slice))
            cost->total = MIN(cost->total, graph->cycles.items[cost->cycle - 1].total);
    }
}

void builder_add_arcs(struct graph_builder *builder)
{
    const struct slice *slice = builder->graph->slice;
    if (slice->nodes->granularity == BY_FILE || slice->nodes->granularity == BY_MODULE)
        return;
    add_calls(builder);
    if (slice->nodes->granularity == BY_FUNCTION && !slice->view->filtered)
        add_cycles(builder->graph);
}
