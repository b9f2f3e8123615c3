#include "model/calls.h"

uint32_t calls_function_at(const struct calls *calls, const struct profile *profile,
                           uint32_t location)
{
    uint32_t function = location_host(profile, location)->function;
    return calls->keep_clones ? function : profile->functions.items[function].origin;
}

static void propagate(struct calls *calls, const struct profile *profile, uint32_t metric)
{
    const struct components *cycles = &calls->cycles;
    AUTO_FREE double *totals = allocate_zeroed(cycles->count, sizeof *totals);
    AUTO_FREE double *entries = allocate_zeroed(cycles->count, sizeof *entries);
    for (size_t row = 0; row < profile->samples.rows.count; row++) {
        uint32_t function =
            calls_function_at(calls, profile, samples_stack(&profile->samples, row).items[0]);
        totals[cycles->of_node[function]] += samples_values(&profile->samples, row)[metric];
    }
    for (uint32_t arc = 0; arc < profile->arcs.count; arc++)
        if (!calls_within_cycle(calls, arc))
            entries[cycles->of_node[calls->callees[arc]]] += (double)profile->arcs.items[arc].calls;

    /* Members are listed cycle by cycle, callees first. */
    for (size_t i = 0; i < profile->functions.count; i++) {
        uint32_t callee = cycles->members.rows[i];
        uint32_t cycle = cycles->of_node[callee];
        struct ids arcs = groups_get(&calls->in, callee);
        for (const uint32_t *arc = arcs.items; arc < arcs.items + arcs.count; arc++) {
            if (calls_within_cycle(calls, *arc) || entries[cycle] == 0)
                continue;
            calls->costs[*arc] =
                totals[cycle] * (double)profile->arcs.items[*arc].calls / entries[cycle];
            if (calls->callers[*arc] != NO_ID)
                totals[cycles->of_node[calls->callers[*arc]]] += calls->costs[*arc];
        }
    }
}

void calls_init(struct calls *calls, const struct profile *profile, uint32_t metric,
                bool keep_clones)
{
    size_t count = profile->arcs.count;
    *calls = (struct calls){.callers = ids_create(count),
                            .callees = ids_create(count),
                            .costs = allocate_zeroed(count, sizeof(double)),
                            .keep_clones = keep_clones};
    for (size_t id = 0; id < count; id++) {
        const struct arc *arc = &profile->arcs.items[id];
        if (arc->from != NO_ID)
            calls->callers[id] = calls_function_at(calls, profile, arc->from);
        calls->callees[id] = calls_function_at(calls, profile, arc->to);
        if (profile->evidence == EVIDENCE_COSTED_ARCS)
            calls->costs[id] = profile->arc_costs.items[id * profile->metrics.count + metric];
    }
    groups_init(&calls->out, profile->functions.count, calls->callers, sizeof(uint32_t), count);
    groups_init(&calls->in, profile->functions.count, calls->callees, sizeof(uint32_t), count);
    components_init(&calls->cycles, profile->functions.count, &calls->out, calls->callees);
    if (profile->evidence == EVIDENCE_COUNTED_ARCS)
        propagate(calls, profile, metric);
}

void calls_deinit(struct calls *calls)
{
    free(calls->callers);
    free(calls->callees);
    free(calls->costs);
    groups_deinit(&calls->out);
    groups_deinit(&calls->in);
    components_deinit(&calls->cycles);
    *calls = (struct calls){0};
}

void estimate_call_costs(struct profile *profile)
{
    if (profile->evidence != EVIDENCE_COUNTED_ARCS)
        return;
    size_t width = profile->metrics.count;
    array_resize(&profile->arc_costs, profile->arcs.count * width);
    for (uint32_t metric = 0; metric < width; metric++) {
        AUTO(calls_deinit) struct calls calls;
        calls_init(&calls, profile, metric, false);
        for (size_t arc = 0; arc < profile->arcs.count; arc++)
            profile->arc_costs.items[arc * width + metric] = calls.costs[arc];
    }
    profile->evidence = EVIDENCE_COSTED_ARCS;
    profile->estimated_stacks = true;
}
