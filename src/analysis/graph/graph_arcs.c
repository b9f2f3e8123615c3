/* What arcs add to a Graph: call counts, cycles, and the cost of calls. */
#include "analysis/graph/graph_builder.h"

#include "analysis/view/filters.h"
#include "base/sort.h"

static uint32_t host_frame(const struct profile *profile, uint32_t location)
{
    return (uint32_t)(location_host(profile, location) - profile->frames.items);
}

/* Callgrind calls a function f'2 when it is on the stack already. */
static bool is_reentry(const struct view *view, uint32_t id)
{
    const struct profile *profile = view->profile;
    uint32_t callee = location_host(profile, profile->arcs.items[id].to)->function;
    return callee != view->calls.callees[id] && profile->functions.items[callee].is_reentry;
}

/* A function that goes on in a split-off part of itself has not been called again. */
static bool enters_own_clone(const struct view *view, uint32_t id)
{
    const struct profile *profile = view->profile;
    const struct arc *arc = &profile->arcs.items[id];
    if (view->calls.callers[id] != view->calls.callees[id] || is_reentry(view, id))
        return false;
    uint32_t callee = location_host(profile, arc->to)->function;
    return callee != view->calls.callees[id] &&
           callee != location_host(profile, arc->from)->function;
}

/* Under filters, a call counts if its callee has kept some cost, or passes with this caller. */
static bool passes_filters(const struct graph *graph, const struct arc *arc, id_array *frames)
{
    const struct view *view = graph->view;
    uint32_t callee = host_frame(view->profile, arc->to);
    if (!view->filtered || graph->costs[view->node_of_frame[callee]].total != 0)
        return true;
    if (view->labels_pass && !view->labels_pass[NO_LABELS])
        return false;
    frames->count = 0;
    array_push(frames, callee);
    if (arc->from != NO_ID)
        array_push(frames, host_frame(view->profile, arc->from));
    if (view->frame_marks)
        filter_frames(view, frames);
    return frames->count && frames->items[0] == callee;
}

static uint32_t callee_node(const struct view *view, const struct arc *arc)
{
    return view->node_of_frame[host_frame(view->profile, arc->to)];
}

/* A callgrind file made from stacks has the cost of calls but not their number. */
static bool is_counted(const struct view *view, const struct arc *arc)
{
    return arc->calls || view->profile->evidence == EVIDENCE_COUNTED_ARCS;
}

static bool is_recursive(const struct view *view, uint32_t id)
{
    return view->calls.callers[id] == view->calls.callees[id];
}

static double arc_cost(const struct view *view, uint32_t id)
{
    return view->has_stacks || is_recursive(view, id) ? 0 : view->calls.costs[id];
}

static void add_to_callee(struct graph *graph, uint32_t id)
{
    const struct view *view = graph->view;
    const struct arc *arc = &view->profile->arcs.items[id];
    struct cost *called = &graph->costs[callee_node(view, arc)];
    add_saturating(is_recursive(view, id) ? &called->recursive_calls : &called->calls, arc->calls);
    called->has_calls |= is_counted(view, arc);
    called->present = true;
    /* The outer call's cost includes this one's, which the callee's own arcs will add again. */
    if (view->options.granularity == BY_FUNCTION && is_reentry(view, id))
        called->total -= arc_cost(view, id);
}

static void add_to_caller(struct graph_builder *builder, uint32_t id, id_array *frames)
{
    struct graph *graph = builder->graph;
    const struct view *view = graph->view;
    const struct arc *arc = &view->profile->arcs.items[id];
    uint32_t caller = NO_ID;
    if (arc->from != NO_ID) {
        view_location_frames(view, arc->from, frames);
        caller = view->node_of_frame[frames->items[0]];
        if (!view->filtered) {
            array_each (frame, frames)
                graph->costs[view->node_of_frame[*frame]].present = true;
            builder_add_path(builder, frames, arc_cost(view, id));
        } else if (!graph->costs[caller].present && graph->costs[caller].total == 0) {
            return;
        }
    }
    if (builder->wants_edges) {
        struct edge *edge = builder_edge(builder, caller, callee_node(view, arc));
        add_saturating(&edge->calls, arc->calls);
        edge->cost += arc_cost(view, id);
        edge->has_calls |= is_counted(view, arc);
        edge->inlined = false;
    }
}

/* Callees come first: under filters, being called is what keeps a caller that cost nothing. */
static void add_calls(struct graph_builder *builder)
{
    struct graph *graph = builder->graph;
    const struct profile *profile = graph->view->profile;
    AUTO_FREE id_array frames = {0};
    AUTO_FREE id_array kept = {0};
    for (uint32_t id = 0; id < profile->arcs.count; id++) {
        if (enters_own_clone(graph->view, id) ||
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

static struct cycle *sum_components(const struct view *view)
{
    const struct profile *profile = view->profile;
    const struct calls *calls = &view->calls;
    struct cycle *sums = allocate_zeroed(calls->cycles.count, sizeof *sums);
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        uint32_t function =
            calls_function_at(calls, profile, samples_stack(&profile->samples, row).items[0]);
        struct cycle *sum = &sums[calls->cycles.of_node[function]];
        sum->self += samples_values(&profile->samples, row)[view->metric];
        sum->total = sum->self;
    }
    for (uint32_t arc = 0; arc < profile->arcs.count; arc++) {
        struct cycle *entered = &sums[calls->cycles.of_node[calls->callees[arc]]];
        bool is_internal = calls_within_cycle(calls, arc);
        if (calls->callers[arc] != calls->callees[arc])
            add_saturating(is_internal ? &entered->internal_calls : &entered->calls,
                           profile->arcs.items[arc].calls);
        if (!is_internal && calls->callers[arc] != NO_ID)
            sums[calls->cycles.of_node[calls->callers[arc]]].total += calls->costs[arc];
    }
    return sums;
}

/* Numbers the cycles, costliest first. */
static void add_cycles(struct graph *graph)
{
    const struct view *view = graph->view;
    const struct components *components = &view->calls.cycles;
    AUTO_FREE struct cycle *sums = sum_components(view);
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
    for (size_t node = 0; node < view->nodes.count; node++) {
        struct cost *cost = &graph->costs[node];
        cost->cycle = numbers[components->of_node[view->nodes.items[node].function]];
        /* Recorded costs count a cycle once per turn, but no member costs more than all do. */
        if (cost->cycle && view->basis == BASIS_RECORDED && !view_is_change(view))
            cost->total = MIN(cost->total, graph->cycles.items[cost->cycle - 1].total);
    }
}

void builder_add_arcs(struct graph_builder *builder)
{
    const struct view *view = builder->graph->view;
    if (view->options.granularity == BY_FILE || view->options.granularity == BY_MODULE)
        return;
    add_calls(builder);
    if (view->options.granularity == BY_FUNCTION && !view->filtered)
        add_cycles(builder->graph);
}
