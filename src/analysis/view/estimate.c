#include "analysis/view/estimate.h"

#include <math.h>

#include "base/containers/sort.h"

/* Of the thinnest share: less than this comes from rounding. */
#define SLIVER 1e-6

enum {
    THINNEST_SHARE = 50000,
    FRAME_BUDGET = 32 << 20,
    MIN_DEPTH_LIMIT = 64,
    STEPS_PER_FRAME = 4, /* a route through a cycle takes steps that it then gives back */
};

/* A share of one sample that has reached `depth` locations and is about to take `arc` upward. */
struct branch {
    uint32_t function, arc; /* the topmost so far, and the call into its cycle */
    uint32_t depth;
    size_t steps;
    double share;
};

struct estimator {
    const struct profile *profile;
    const struct calls *calls;
    struct samples *stacks;
    double thinnest;
    size_t depth_limit;
    size_t steps, all_steps; /* taken for the current stack, and for those that are done */
    bool was_cut;
    bool is_on_base; /* in a difference, each side's costs climb that side's calls */

    struct groups entries;  /* the arcs into each cycle from outside it, heaviest first */
    double *entry_weight;   /* their sum */
    double *room;           /* by arc: what has yet to go up it */
    uint32_t *full_entries; /* by cycle: how many of its first have none left */
    /* Within a cycle: the arc by which a function is reached from the hub, and leads toward it. */
    uint32_t *from_hub, *toward_hub;
    uint32_t *mark, *marked_depth;
    uint32_t route_number;

    id_array stack, route;
    ARRAY(struct branch) branches;
};

static double weight_of(const struct estimator *self, uint32_t arc)
{
    if (self->profile->arcs.items[arc].is_base != self->is_on_base)
        return 0;
    if (self->profile->evidence == EVIDENCE_COSTED_ARCS)
        return fabs(self->calls->costs[arc]);
    return (double)self->profile->arcs.items[arc].calls;
}

static int by_weight(const void *context, uint32_t a, uint32_t b)
{
    return COMPARE(weight_of(context, b), weight_of(context, a));
}

static void find_entries(struct estimator *self)
{
    const struct calls *calls = self->calls;
    size_t count = self->profile->arcs.count;
    AUTO_FREE uint32_t *entered = ids_create(count);
    self->entry_weight = allocate_zeroed(calls->cycles.count, sizeof(double));
    for (uint32_t arc = 0; arc < count; arc++) {
        if (calls_within_cycle(calls, arc) || weight_of(self, arc) == 0)
            continue;
        entered[arc] = calls->cycles.of_node[calls->callees[arc]];
        self->entry_weight[entered[arc]] += weight_of(self, arc);
    }
    groups_init(&self->entries, calls->cycles.count, entered, sizeof *entered, count);
    for (uint32_t cycle = 0; cycle < calls->cycles.count; cycle++)
        sort_ids(self->entries.rows + self->entries.starts[cycle],
                 groups_get(&self->entries, cycle).count, by_weight, self);
}

/* A breadth-first tree over one cycle, which leaves in `reached_by` each member's arc. */
static void span_cycle(struct estimator *self, uint32_t hub, const struct groups *arcs_of,
                       const uint32_t *far_ends, uint32_t *reached_by)
{
    id_array *queue = &self->route;
    queue->count = 0;
    array_push(queue, hub);
    for (size_t next = 0; next < queue->count; next++) {
        struct ids arcs = groups_get(arcs_of, queue->items[next]);
        for (const uint32_t *arc = arcs.items; arc < arcs.items + arcs.count; arc++) {
            uint32_t member = far_ends[*arc];
            if (calls_within_cycle(self->calls, *arc) && member != hub &&
                reached_by[member] == NO_ID) {
                reached_by[member] = *arc;
                array_push(queue, member);
            }
        }
    }
}

/* Routes through a cycle go by way of one hub, its main entry, so two trees serve every pair. */
static void span_cycles(struct estimator *self)
{
    const struct calls *calls = self->calls;
    for (uint32_t cycle = 0; cycle < calls->cycles.count; cycle++) {
        struct ids entries = groups_get(&self->entries, cycle);
        if (!entries.count || groups_get(&calls->cycles.members, cycle).count < 2)
            continue;
        uint32_t hub = calls->callees[entries.items[0]];
        span_cycle(self, hub, &calls->out, calls->callees, self->from_hub);
        span_cycle(self, hub, &calls->in, calls->callers, self->toward_hub);
    }
}

static void push_caller(struct estimator *self, uint32_t arc)
{
    array_push(&self->stack, self->profile->arcs.items[arc].from);
    self->steps++;
}

/* Whether a stack of this depth must end. */
static bool cuts_at(struct estimator *self, size_t depth)
{
    bool cuts = depth >= self->depth_limit || self->steps >= STEPS_PER_FRAME * self->depth_limit;
    self->was_cut |= cuts;
    return cuts;
}

/* Extends the stack from `member` up to `entry`, of the same cycle, visiting no function twice. */
static bool climb_cycle(struct estimator *self, uint32_t member, uint32_t entry)
{
    const struct calls *calls = self->calls;
    self->route_number++;
    for (uint32_t at = member;; at = calls->callers[self->from_hub[at]]) {
        self->mark[at] = self->route_number;
        self->marked_depth[at] = (uint32_t)self->stack.count;
        if (at == entry || self->from_hub[at] == NO_ID)
            break;
        if (cuts_at(self, self->stack.count))
            return false;
        push_caller(self, self->from_hub[at]);
    }
    self->route.count = 0;
    for (; self->mark[entry] != self->route_number;
         entry = calls->callees[self->toward_hub[entry]]) {
        if (cuts_at(self, self->route.count))
            return false;
        array_push(&self->route, self->toward_hub[entry]);
    }
    self->stack.count = self->marked_depth[entry];
    while (self->route.count)
        push_caller(self, self->route.items[--self->route.count]);
    return true;
}

/* Queues `share` of a value, or as much as the arc has room for. Returns what was queued. */
static double send_up(struct estimator *self, uint32_t function, uint32_t arc, double share,
                      double value, bool must_fit)
{
    double sliver = SLIVER * self->thinnest;
    if (must_fit && share * value > self->room[arc] + sliver)
        share = self->room[arc] > sliver ? self->room[arc] / value : 0;
    self->room[arc] -= share * value;
    if (share > 0)
        array_push(&self->branches,
                   (struct branch){function, arc, (uint32_t)self->stack.count, self->steps, share});
    return share;
}

/* Queues the ways upward from `function`, at the top of the stack. False if it is a root. */
static bool divide(struct estimator *self, uint32_t function, double share, double value)
{
    uint32_t cycle = self->calls->cycles.of_node[function];
    struct ids entries = groups_get(&self->entries, cycle);
    if (!entries.count || cuts_at(self, self->stack.count))
        return false;
    uint32_t *open = &self->full_entries[cycle];
    double left = share;
    for (size_t i = *open + 1; i < entries.count; i++) {
        double part = share * weight_of(self, entries.items[i]) / self->entry_weight[cycle];
        if (part * value <= self->thinnest)
            break;
        left -= send_up(self, function, entries.items[i], part, value, true);
    }
    for (;; ++*open) {
        uint32_t arc = entries.items[value > 0 ? *open : 0];
        left -= send_up(self, function, arc, left, value, *open + 1 < entries.count);
        if (!(left > 0))
            return true;
    }
}

static void add_stack(struct estimator *self, size_t row, double share)
{
    const struct samples *samples = &self->profile->samples;
    double values[samples->metric_count];
    for (size_t metric = 0; metric < samples->metric_count; metric++)
        values[metric] = samples_values(samples, row)[metric] * share;
    samples_add(self->stacks, IDS_OF(&self->stack), NO_LABELS, values);

    /* No more is divided once the budget is spent, and the shares that wait must fit in another. */
    self->all_steps += self->steps;
    if (self->all_steps > FRAME_BUDGET) {
        self->thinnest = INFINITY;
        size_t waiting = MAX(self->branches.count, THINNEST_SHARE);
        self->depth_limit = MIN(self->depth_limit, FRAME_BUDGET / waiting + 1);
    }
}

static void carry_up(struct estimator *self, size_t row, double value)
{
    self->stack.count = self->steps = 0;
    array_push(&self->stack, samples_stack(&self->profile->samples, row).items[0]);
    if (!divide(self, calls_function_at(self->calls, self->profile, self->stack.items[0]), 1,
                value))
        add_stack(self, row, 1);
    while (self->branches.count) {
        struct branch branch = self->branches.items[--self->branches.count];
        self->stack.count = MIN(branch.depth, self->depth_limit);
        self->steps = branch.steps;
        bool goes_on = !cuts_at(self, branch.depth) &&
                       climb_cycle(self, branch.function, self->calls->callees[branch.arc]) &&
                       self->calls->callers[branch.arc] != NO_ID;
        if (goes_on)
            push_caller(self, branch.arc);
        if (!goes_on || !divide(self, self->calls->callers[branch.arc], branch.share, value))
            add_stack(self, row, branch.share);
    }
}

/* What must go up each call in all, so that every function's total comes out right. */
static void find_room(struct estimator *self, const id_array *rows, const double *values)
{
    const struct calls *calls = self->calls;
    AUTO_FREE double *totals = allocate_zeroed(calls->cycles.count, sizeof *totals);
    array_each (row, rows) {
        uint32_t leaf = samples_stack(&self->profile->samples, *row).items[0];
        totals[calls->cycles.of_node[calls_function_at(calls, self->profile, leaf)]] +=
            values[*row];
    }
    self->room = allocate_zeroed(self->profile->arcs.count, sizeof *self->room);
    self->full_entries = allocate_zeroed(calls->cycles.count, sizeof *self->full_entries);
    for (uint32_t cycle = 0; cycle < calls->cycles.count; cycle++) {
        struct ids entries = groups_get(&self->entries, cycle);
        for (const uint32_t *arc = entries.items; arc < entries.items + entries.count; arc++) {
            self->room[*arc] = totals[cycle] * weight_of(self, *arc) / self->entry_weight[cycle];
            if (calls->callers[*arc] != NO_ID)
                totals[calls->cycles.of_node[calls->callers[*arc]]] += self->room[*arc];
        }
    }
}

static int by_value(const void *values, uint32_t a, uint32_t b)
{
    return COMPARE(((const double *)values)[b], ((const double *)values)[a]);
}

static void carry_side_up(struct estimator *self, uint32_t metric, bool has_sides)
{
    const struct samples *samples = &self->profile->samples;
    size_t function_count = self->profile->functions.count;
    self->from_hub = ids_create(function_count);
    self->toward_hub = ids_create(function_count);
    find_entries(self);
    span_cycles(self);
    AUTO_FREE id_array rows = {0};
    AUTO_FREE double *values = allocate(samples->rows.count, sizeof *values);
    for (uint32_t row = 0; row < samples->rows.count; row++) {
        double value = samples_values(samples, row)[metric];
        values[row] = fabs(value);
        if (!has_sides || (value < 0) == self->is_on_base)
            array_push(&rows, row);
    }
    /* The heavy ones divide in proportion while there is room, and the thin ones fill the gaps. */
    sort_ids(rows.items, rows.count, by_value, values);
    find_room(self, &rows, values);
    array_each (row, &rows)
        carry_up(self, *row, values[*row]);
    free(self->room);
    free(self->full_entries);
    groups_deinit(&self->entries);
    free(self->entry_weight);
    free(self->from_hub);
    free(self->toward_hub);
}

bool estimate_stacks(const struct profile *profile, const struct calls *calls, uint32_t metric,
                     struct samples *stacks)
{
    const struct samples *samples = &profile->samples;
    size_t function_count = profile->functions.count;
    *stacks = (struct samples){.metric_count = samples->metric_count};
    struct estimator self = {
        .profile = profile,
        .calls = calls,
        .stacks = stacks,
        .depth_limit = MAX(FRAME_BUDGET / (samples->rows.count + 1), MIN_DEPTH_LIMIT),
        .mark = ids_create(function_count),
        .marked_depth = ids_create(function_count),
    };
    for (size_t row = 0; row < samples->rows.count; row++)
        self.thinnest += fabs(samples_values(samples, row)[metric]) / THINNEST_SHARE;
    bool has_sides = false;
    array_each (arc, &profile->arcs)
        has_sides |= arc->is_base;
    carry_side_up(&self, metric, has_sides);
    self.is_on_base = true;
    if (has_sides)
        carry_side_up(&self, metric, true);

    free(self.mark);
    free(self.marked_depth);
    free(self.stack.items);
    free(self.route.items);
    free(self.branches.items);
    return !self.was_cut;
}
