#include "analysis/compare/renames.h"

#include <math.h>

#include "base/containers/sort.h"

/* Of the whole. What is lighter explains nothing, and there may be very many. */
#define LIGHTEST 1e-4
/* The only two in their place are one function, unless one costs this many times the other. */
#define MOST_GROWTH 3

/* In one place. Each is compared with each. */
enum { MOST_CANDIDATES = 500 };

struct renaming {
    const struct paired_graph *graph;
    double speed;
    uint32_t *same_as;
    bool *is_paired;
};

static bool are_close(const struct renaming *self, double old, double new)
{
    struct pair cost = {old, self->speed * new};
    double tolerance = self->graph->variance_per_value > 0 ? 0.1 : 0.02;
    return fabs(growth_of(cost)) <= tolerance * fabs(old) + 3 * paired_noise(self->graph, cost);
}

static bool are_comparable(double old, double new)
{
    return old > 0 && fmax(old, new) <= MOST_GROWTH * fmin(old, new);
}

static bool could_be_one(const struct renaming *self, uint32_t gone, uint32_t fresh, bool are_alone)
{
    const struct node *names = self->graph->slice->nodes->items;
    const struct paired_node *old = &self->graph->nodes[gone];
    const struct paired_node *new = &self->graph->nodes[fresh];
    if (names[gone].module != names[fresh].module)
        return false;
    if (are_alone)
        return are_comparable(old->total.old, new->total.new) ||
               are_comparable(old->self.old, new->self.new);
    return (!self->graph->has_calls || old->calls.old == new->calls.new) &&
           are_close(self, old->self.old, new->self.new) &&
           are_close(self, old->total.old, new->total.new);
}

/* The position of the only one of `others` that fits `node`; else NO_ID. */
static uint32_t only_match(const struct renaming *self, uint32_t node, const id_array *others)
{
    bool is_old = is_gone(self->graph->nodes[node].total);
    uint32_t found = NO_ID;
    for (uint32_t i = 0; i < others->count; i++) {
        uint32_t other = others->items[i];
        if (!could_be_one(self, is_old ? node : other, is_old ? other : node, false))
            continue;
        if (found != NO_ID)
            return NO_ID;
        found = i;
    }
    return found;
}

static void pair(const struct renaming *self, uint32_t gone, uint32_t fresh)
{
    self->same_as[gone] = fresh;
    self->is_paired[gone] = self->is_paired[fresh] = true;
}

static void pair_in_place(const struct renaming *self, const id_array *gone, const id_array *fresh)
{
    if (gone->count > MOST_CANDIDATES || fresh->count > MOST_CANDIDATES)
        return;
    size_t pairs = 0;
    uint32_t left_over = NO_ID;
    array_each (node, gone) {
        uint32_t match = only_match(self, *node, fresh);
        if (match == NO_ID || only_match(self, fresh->items[match], gone) == NO_ID) {
            left_over = *node;
            continue;
        }
        pair(self, *node, fresh->items[match]);
        pairs++;
    }
    if (gone->count != pairs + 1 || fresh->count != pairs + 1)
        return;
    array_each (node, fresh)
        if (!self->is_paired[*node] && could_be_one(self, left_over, *node, true))
            pair(self, left_over, *node);
}

/* A function with a few samples is missing from one side by chance. */
static bool is_candidate(const struct paired_graph *graph, struct pair total)
{
    return fabs(growth_of(total)) >= fmax(LIGHTEST * graph->whole, 4 * paired_noise(graph, total));
}

static bool is_one_sided(const struct paired_node *node)
{
    return is_new(node->total) || is_gone(node->total);
}

/* A node's place is its nearest caller that both sides have, and how far below that it is. */
static uint64_t place_under(const uint64_t *places, uint32_t caller)
{
    return (caller == NO_ID ? map_pair(NO_ID, 0) : places[caller]) + 1;
}

/* Pairs the candidates that have the same key, their place. */
static void pair_by_place(const struct renaming *self, struct keyed_id *candidates, size_t count)
{
    sort_keyed_ids(candidates, count);
    AUTO_FREE id_array gone = {0};
    AUTO_FREE id_array fresh = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t id = candidates[i].id;
        id_array *side = is_gone(self->graph->nodes[id].total) ? &gone : &fresh;
        if (!self->is_paired[id] && !(side->count && array_last(side) == id))
            array_push(side, id);
        if (i + 1 < count && candidates[i + 1].key == candidates[i].key)
            continue;
        pair_in_place(self, &gone, &fresh);
        gone.count = fresh.count = 0;
    }
}

uint32_t *find_renames(const struct paired_graph *graph, double speed)
{
    size_t count = graph->top_down.count;
    AUTO_FREE bool *is_paired = allocate_zeroed(count, sizeof *is_paired);
    struct renaming self = {graph, speed, ids_in_order(count), is_paired};
    AUTO_FREE uint64_t *places = allocate(count, sizeof *places);
    AUTO_FREE ARRAY(struct keyed_id) candidates = {0};
    array_each (id, &graph->top_down) {
        const struct paired_node *node = &graph->nodes[*id];
        places[*id] = is_one_sided(node) ? place_under(places, node->parent) : map_pair(*id, 0);
        if (is_one_sided(node) && is_candidate(graph, node->total))
            array_push(&candidates, (struct keyed_id){places[*id], *id});
    }
    pair_by_place(&self, candidates.items, candidates.count);

    /* Noise can make another caller the costliest, so the rest are tried under each main one. */
    AUTO_FREE ARRAY(struct keyed_id) rest = {0};
    array_each (candidate, &candidates) {
        struct ids in = groups_get(&graph->edges_in, candidate->id);
        double costliest = 0;
        for (size_t i = 0; i < in.count; i++)
            costliest = fmax(costliest, fabs(growth_of(graph->edges.items[in.items[i]].cost)));
        for (size_t i = 0; i < in.count; i++) {
            const struct paired_edge *edge = &graph->edges.items[in.items[i]];
            if (fabs(growth_of(edge->cost)) >= costliest / 2)
                array_push(&rest,
                           (struct keyed_id){place_under(places, edge->caller), candidate->id});
        }
    }
    pair_by_place(&self, rest.items, rest.count);
    return self.same_as;
}
