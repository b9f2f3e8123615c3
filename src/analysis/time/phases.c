#include "analysis/time/phases.h"

#include "analysis/graph/graph.h"
#include "analysis/graph/wait_sites.h"
#include "analysis/time/phase_edges.h"
#include "model/user_code.h"

/* Finer than a terminal, and the same for every form of output. */
enum { PHASE_STEPS = 200 };

/* One node in one phase. */
struct phase_cost {
    double self, total;
    double depths; /* from the root, weighted by cost */
};

/* Sets `values` to what each sample row cost in each phase. */
static void add_up_rows(const struct time_series *series, const struct time_grid *grid,
                        const id_array *edges, double *values)
{
    double of_step[PHASE_STEPS];
    size_t phases = edges->count - 1;
    for (size_t row = 0; row < series->slice->samples->rows.count; row++) {
        memset(of_step, 0, sizeof of_step);
        time_series_add(series, row, grid, of_step);
        for (size_t phase = 0; phase < phases; phase++)
            for (size_t step = edges->items[phase]; step < edges->items[phase + 1]; step++)
                values[row * phases + phase] += of_step[step];
    }
}

static bool is_telling(const struct slice *slice, uint32_t node)
{
    uint32_t id = slice->nodes->items[node].function;
    const struct function *function = id == NO_ID ? NULL : &slice->profile->functions.items[id];
    return function && !function->is_unknown && function->name[0] != '[' &&
           !is_system_name(function->module);
}

static void name_costs(const struct slice *slice, const struct phase_cost *costs,
                       struct phase *phase)
{
    double deepest = -1;
    for (uint32_t node = 0; node < slice->nodes->count; node++) {
        const struct phase_cost *cost = &costs[node];
        int order = COMPARE(fabs(cost->self), fabs(phase->hottest_value));
        if (order > 0 ||
            (!order && cost->self != 0 && node_compare(slice, node, phase->hottest) < 0)) {
            phase->hottest = node;
            phase->hottest_value = cost->self;
        }
        if (phase->value > 0 && cost->total > 0.6 * phase->value && is_telling(slice, node) &&
            cost->depths / cost->total > deepest) {
            deepest = cost->depths / cost->total;
            phase->under = node;
        }
    }
    if (phase->under == phase->hottest)
        phase->under = NO_ID;
}

static void describe_work(const struct slice *slice, const double *values, size_t stride,
                          struct phase *phase)
{
    AUTO_FREE struct phase_cost *costs = allocate_zeroed(slice->nodes->count, sizeof *costs);
    AUTO_FREE uint32_t *last_row = ids_create(slice->nodes->count);
    AUTO_FREE id_array frames = {0};
    for (uint32_t row = 0; row < slice->samples->rows.count; row++) {
        double value = values[row * stride];
        if (value == 0 || !slice_stack(slice, row, &frames))
            continue;
        phase->value += value;
        costs[slice->nodes->of_frame[frames.items[0]]].self += value;
        for (size_t depth = slice->view->thread_frames != NULL; depth < frames.count; depth++) {
            uint32_t node = slice->nodes->of_frame[frames.items[frames.count - 1 - depth]];
            if (last_row[node] == row)
                continue;
            last_row[node] = row;
            costs[node].total += value;
            costs[node].depths += value * (double)depth;
        }
    }
    name_costs(slice, costs, phase);
}

/* The wait that best matches the phase. An idle thread's goes on long before and after it. */
static void describe_wait(const struct time_series *waits, struct phase *phase)
{
    const struct slice *slice = waits->slice;
    const struct profile *profile = slice->profile;
    AUTO_FREE id_array frames = {0};
    double best = 0;
    for (uint32_t row = 0; row < profile->samples.rows.count; row++) {
        struct ids events = groups_get(&waits->events, row);
        double match = 0;
        for (size_t i = 0; i < events.count; i++) {
            const struct event *event = &profile->timeline.events.items[events.items[i]];
            double within = event_weight_within(event, phase->begin, phase->end);
            match +=
                time_series_has(waits, event) && within > 0 ? within * within / event->weight : 0;
        }
        if (match <= best || !slice_stack(slice, row, &frames))
            continue;
        best = match;
        struct wait_frames site = find_wait_frames(profile, samples_stack(&profile->samples, row));
        phase->waiter = slice->nodes->of_frame[site.caller];
        phase->waits_in = slice->nodes->of_frame[site.call];
    }
}

/* On a crowded machine even a busy program gets only a small part of the time. */
static bool is_idle(const struct phase *phase, double mean_rate)
{
    const double surely = 0.05, at_most = 0.2;
    return phase->value / (double)(phase->end - phase->begin) <
           MAX(surely, MIN(at_most, mean_rate / 3));
}

void find_phases(const struct time_series *series, const struct time_series *waits,
                 phase_array *phases)
{
    const struct slice *slice = series->slice;
    const struct timeline *timeline = &slice->profile->timeline;
    struct time_grid grid = time_grid_fit(timeline->begin, timeline->end, PHASE_STEPS, 0);
    AUTO_FREE id_array edges = {0};
    find_phase_edges(series, &grid, &edges);
    size_t count = edges.count - 1;
    AUTO_FREE double *values = allocate_zeroed(slice->samples->rows.count * count, sizeof *values);
    add_up_rows(series, &grid, &edges, values);
    for (size_t i = 0; i < count; i++) {
        struct phase phase = {time_grid_edge(&grid, edges.items[i]),
                              time_grid_edge(&grid, edges.items[i + 1]),
                              .hottest = NO_ID,
                              .under = NO_ID,
                              .waiter = NO_ID,
                              .waits_in = NO_ID};
        describe_work(slice, values + i, count, &phase);
        if (waits && is_idle(&phase, slice->total / (double)(grid.end - grid.begin)))
            describe_wait(waits, &phase);
        array_push(phases, phase);
    }
}
