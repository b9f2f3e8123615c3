#include "analysis/graph/outline.h"

#include <math.h>

#include "analysis/view/path_walk.h"
#include "base/containers/sort.h"
#include "base/parallel.h"
#include "model/user_code.h"

/* More lines than this for each box make a tangle. */
#define LINKS_PER_NODE 1.8

/* For all boxes together, in looking for a caller to join each to. */
enum { SEARCHED_EDGES = 64 << 20 };

struct outliner {
    const struct graph *graph;
    const struct outline_limits *limits;
    struct outline *outline;
    bool *kept;
    ARRAY(struct link) links; /* candidates */
};

/* The cost of the costliest of a node's edges to another node; negative if there is none. */
static double main_edge_cost(const struct graph *graph, const struct groups *edges, uint32_t node)
{
    struct ids ids = groups_get(edges, node);
    for (size_t i = 0; i < ids.count; i++) {
        const struct edge *edge = &graph->edges.items[ids.items[i]];
        if (edge->caller != edge->callee && edge->caller != NO_ID)
            return fabs(edge->cost);
    }
    return -1;
}

static bool is_main(const struct graph *graph, uint32_t node)
{
    const char *name = graph->slice->nodes->items[node].name;
    return strcmp(name, "main") == 0 || strcmp(name, "main.main") == 0;
}

static bool may_be_drawn(const struct graph *graph, uint32_t node, double least)
{
    const struct cost *cost = &graph->costs[node];
    return MAX(fabs(cost->total), fabs(cost->self)) >= least || is_main(graph, node);
}

void graph_init_for_outline(struct graph *graph, const struct slice *slice,
                            const struct outline_limits *limits)
{
    if (slice->profile->evidence != EVIDENCE_STACKS || walk_part_count(slice->samples) == 1 ||
        limits->node_fraction == 0) {
        graph_init(graph, slice, GRAPH_NODES_AND_EDGES);
        return;
    }
    graph_init(graph, slice, GRAPH_NODES);
    double whole = 0;
    for (uint32_t node = 0; node < slice->nodes->count; node++)
        whole += fabs(graph->costs[node].self);
    double least = whole * limits->node_fraction * 0.999; /* the outline adds in another order */
    AUTO_FREE bool *wanted = allocate(slice->nodes->count, sizeof *wanted);
    for (uint32_t node = 0; node < slice->nodes->count; node++)
        wanted[node] = graph->costs[node].present && may_be_drawn(graph, node, least);
    graph_deinit(graph);
    graph_init_around(graph, slice, wanted);
}

static double interest_of(const struct outliner *self, uint32_t node)
{
    const struct graph *graph = self->graph;
    double own = fabs(graph->costs[node].self);
    double total = fabs(graph->costs[node].total);
    double in = main_edge_cost(graph, &graph->edges_in, node);
    double out = main_edge_cost(graph, &graph->edges_out, node);
    if (is_main(graph, node))
        return INFINITY;
    if (in < 0)
        return own + total;
    double divided = MAX(total - own - MAX(out, 0), 0);
    double joined = MAX(total - in, 0);
    bool is_own = is_user_code(graph->slice->profile, graph->slice->nodes->items[node].frame);
    return 2 * own + divided + joined / 2 +
           MIN(total, self->outline->whole / 4) / (is_own ? 6 : 50);
}

static int by_descending(const void *context, uint32_t a, uint32_t b)
{
    const double *values = context;
    return COMPARE(values[b], values[a]);
}

static void choose_nodes(struct outliner *self)
{
    const struct graph *graph = self->graph;
    struct outline *outline = self->outline;
    AUTO_FREE id_array present = {0};
    graph_sort(graph, SORT_TOTAL, &present);
    outline->present_count = present.count;
    array_each (node, &present)
        outline->whole += fabs(graph->costs[*node].self);

    /* A small graph is shown whole: calls that cost nothing still say how the program runs. */
    size_t limit = self->limits->nodes ? self->limits->nodes : SIZE_MAX;
    bool fits = self->limits->nodes && present.count <= limit;
    double least = outline->whole * self->limits->node_fraction;
    AUTO_FREE double *interest = allocate_zeroed(graph->slice->nodes->count, sizeof *interest);
    AUTO_FREE id_array chosen = {0};
    array_each (node, &present) {
        if (may_be_drawn(graph, *node, least) ||
            (fits && graph->slice->profile->evidence == EVIDENCE_COUNTED_ARCS)) {
            interest[*node] = interest_of(self, *node);
            array_push(&chosen, *node);
        }
    }
    sort_ids(chosen.items, chosen.count, by_descending, interest);
    for (size_t i = 0; i < MIN(chosen.count, limit); i++)
        self->kept[chosen.items[i]] = true;
    array_each (node, &present)
        if (self->kept[*node])
            array_push(&outline->nodes, *node);
}

struct bridge {
    uint32_t caller, callee;
    double cost;
    size_t last_row; /* a recursive stack counts once */
};

struct bridges {
    ARRAY(struct bridge) list;
    struct map ids;
};

static uint32_t bridge_between(struct bridges *bridges, uint32_t caller, uint32_t callee)
{
    uint32_t *id = map_slot(&bridges->ids, map_pair(caller, callee));
    if (*id == NO_ID) {
        *id = (uint32_t)bridges->list.count;
        array_push(&bridges->list, (struct bridge){caller, callee, 0, SIZE_MAX});
    }
    return *id;
}

struct bridge_search {
    const struct slice *slice;
    const bool *is_kept; /* by frame */
    struct bridges parts[WALK_PARTS];
};

/* A frame of a path that is drawn. */
struct pier {
    size_t depth;
    uint32_t node;
    uint32_t bridge; /* that ends here; or NO_ID */
};

static void find_bridges(void *context, size_t part, size_t worker)
{
    (void)worker;
    struct bridge_search *search = context;
    struct bridges found = {0};
    array_reserve(&found.list, 1);
    AUTO_FREE ARRAY(struct pier) piers = {0};
    for (struct path_walk walk = {search->slice, part}; path_walk_next(&walk);) {
        while (piers.count && array_last(&piers).depth >= walk.shared)
            piers.count--;
        size_t first_new = piers.count;
        array_reserve(&piers, walk.frames.count);
        for (size_t depth = walk.shared; depth < walk.frames.count; depth++) {
            piers.items[piers.count].depth = depth;
            piers.count += search->is_kept[walk.frames.items[depth]];
        }
        for (struct pier *pier = piers.items + first_new; pier < piers.items + piers.count;
             pier++) {
            pier->node = search->slice->nodes->of_frame[walk.frames.items[pier->depth]];
            bool ends_bridge = pier > piers.items && pier[-1].depth + 1 < pier->depth &&
                               pier[-1].node != pier->node;
            pier->bridge = ends_bridge ? bridge_between(&found, pier[-1].node, pier->node) : NO_ID;
        }
        array_each (pier, &piers) {
            if (pier->bridge == NO_ID)
                continue;
            struct bridge *bridge = &found.list.items[pier->bridge];
            bridge->cost += bridge->last_row == walk.row ? 0 : walk.value;
            bridge->last_row = walk.row;
        }
    }
    search->parts[part] = found;
}

static void add_bridges_of_stacks(struct outliner *self, const struct slice *slice)
{
    size_t frame_count = slice->profile->frames.count;
    AUTO_FREE bool *is_kept = allocate(frame_count, sizeof *is_kept);
    for (size_t frame = 0; frame < frame_count; frame++)
        is_kept[frame] = self->kept[slice->nodes->of_frame[frame]];
    struct bridge_search search = {slice, is_kept};
    parallel_for(slice->view->options.jobs, walk_part_count(slice->samples), find_bridges, &search);
    struct bridges *all = search.parts;
    for (struct bridges *part = all + 1; part < all + WALK_PARTS; part++)
        array_each (bridge, &part->list) {
            uint32_t id = bridge_between(all, bridge->caller, bridge->callee);
            all->list.items[id].cost += bridge->cost;
        }
    /* A sum would be mistaken for a mean, so beside those a bridge has no cost. */
    array_each (bridge, &all->list)
        array_push(&self->links, (struct link){{bridge->caller, bridge->callee,
                                                slice->view->options.mean ? 0 : bridge->cost},
                                               .is_bridge = true});
    for (struct bridges *part = all; part < all + WALK_PARTS; part++) {
        free(part->list.items);
        map_deinit(&part->ids);
    }
}

/* The nearest kept node that leads to `start`; NO_ID if its share of the search finds none. */
static uint32_t find_ancestor(const struct outliner *self, uint32_t start, uint32_t *visitor)
{
    AUTO_FREE id_array queue = {0};
    array_push(&queue, start);
    visitor[start] = start;
    size_t edges_left = SEARCHED_EDGES / self->outline->nodes.count;
    for (size_t next = 0; next < queue.count; next++) {
        struct ids edges = groups_get(&self->graph->edges_in, queue.items[next]);
        for (size_t i = 0; i < edges.count && edges_left; i++, edges_left--) {
            uint32_t caller = self->graph->edges.items[edges.items[i]].caller;
            if (caller == NO_ID || visitor[caller] == start)
                continue;
            if (self->kept[caller])
                return caller;
            visitor[caller] = start;
            array_push(&queue, caller);
        }
    }
    return NO_ID;
}

/* Calls that cost nothing are in no estimated stack, so their bridges come from the arcs. */
static void add_bridges_of_arcs(struct outliner *self)
{
    struct slice_options options = self->graph->slice->options;
    options.needs_stacks = true;
    options.warnings = NULL;
    AUTO(slice_deinit) struct slice slice;
    slice_init(&slice, self->graph->slice->view, options);
    add_bridges_of_stacks(self, &slice);

    AUTO_FREE bool *is_reached = allocate_zeroed(slice.nodes->count, sizeof *is_reached);
    array_each (link, &self->links)
        is_reached[link->edge.callee] |= link->edge.caller != link->edge.callee;
    AUTO_FREE uint32_t *visitor = ids_create(slice.nodes->count);
    array_each (node, &self->outline->nodes) {
        uint32_t ancestor = is_reached[*node] ? NO_ID : find_ancestor(self, *node, visitor);
        if (ancestor != NO_ID)
            array_push(&self->links, (struct link){{ancestor, *node}, .is_bridge = true});
    }
}

static void find_links(struct outliner *self)
{
    const struct graph *graph = self->graph;
    array_each (edge, &graph->edges)
        if (edge->caller != NO_ID && self->kept[edge->caller] && self->kept[edge->callee])
            array_push(&self->links, (struct link){*edge});
    if (self->outline->nodes.count == self->outline->present_count)
        return;
    if (graph->slice->has_stacks)
        add_bridges_of_stacks(self, graph->slice);
    else
        add_bridges_of_arcs(self);
}

static int by_link_cost(const void *context, uint32_t a, uint32_t b)
{
    const struct outliner *self = context;
    const struct edge *left = &self->links.items[a].edge;
    const struct edge *right = &self->links.items[b].edge;
    int order = COMPARE(fabs(right->cost), fabs(left->cost));
    if (!order)
        order = COMPARE(right->calls, left->calls);
    if (!order)
        order = node_compare(self->graph->slice, left->caller, right->caller);
    return order ? order : node_compare(self->graph->slice, left->callee, right->callee);
}

/* Each node keeps its costliest link in and out, so none floats. The others compete for room. */
static void choose_links(struct outliner *self)
{
    struct outline *outline = self->outline;
    enum { HAS_IN = 1, HAS_OUT = 2 };
    AUTO_FREE uint32_t *order = ids_in_order(self->links.count);
    sort_ids(order, self->links.count, by_link_cost, self);
    AUTO_FREE uint8_t *linked = allocate_zeroed(self->graph->slice->nodes->count, 1);
    double room =
        self->limits->nodes ? (LINKS_PER_NODE - 1) * (double)self->limits->nodes : INFINITY;
    double least = outline->whole * self->limits->edge_fraction;
    for (size_t i = 0; i < self->links.count; i++) {
        const struct link *link = &self->links.items[order[i]];
        const struct edge *edge = &link->edge;
        bool is_loop = edge->caller == edge->callee;
        bool matters = fabs(edge->cost) >= least || (edge->has_calls && edge->cost == 0);
        /* A trickle into a root is not the way that it is reached. */
        bool is_trickle = !self->graph->cycles.count && edge->cost != 0 &&
                          fabs(edge->cost) < fabs(self->graph->costs[edge->callee].total) / 100;
        bool is_first_in = !is_loop && !is_trickle && !(linked[edge->callee] & HAS_IN);
        bool is_first_out = !is_loop && !(linked[edge->caller] & HAS_OUT);
        if (!is_first_in && !(matters && (is_first_out || room >= 1)))
            continue;
        room -= !is_first_in;
        linked[edge->callee] |= is_loop ? 0 : HAS_IN;
        linked[edge->caller] |= is_loop ? 0 : HAS_OUT;
        array_push(&outline->links, *link);
    }
}

/* Arcs come with their cycles. For stacks they are those of the calls that are drawn. */
static void number_cycles(struct outliner *self)
{
    const struct graph *graph = self->graph;
    struct outline *outline = self->outline;
    if (graph->cycles.count) {
        array_each (node, &outline->nodes)
            outline->cycles[*node] = graph->costs[*node].cycle;
        return;
    }
    AUTO_FREE uint32_t *callees = ids_create(outline->links.count);
    for (size_t i = 0; i < outline->links.count; i++)
        callees[i] = outline->links.items[i].edge.callee;
    AUTO(groups_deinit) struct groups out;
    groups_init_by(&out, graph->slice->nodes->count, &outline->links, edge.caller);
    AUTO(components_deinit) struct components components;
    components_init(&components, graph->slice->nodes->count, &out, callees);
    uint32_t count = 0;
    array_each (node, &outline->nodes) {
        struct ids members = groups_get(&components.members, components.of_node[*node]);
        if (members.count < 2 || outline->cycles[*node])
            continue;
        count++;
        for (size_t i = 0; i < members.count; i++)
            outline->cycles[members.items[i]] = count;
    }
}

void outline_init(struct outline *outline, const struct graph *graph,
                  const struct outline_limits *limits)
{
    size_t node_count = graph->slice->nodes->count;
    *outline = (struct outline){.cycles = allocate_zeroed(node_count, sizeof *outline->cycles)};
    struct outliner self = {graph, limits, outline, allocate_zeroed(node_count, sizeof(bool))};
    choose_nodes(&self);
    find_links(&self);
    choose_links(&self);
    number_cycles(&self);
    free(self.kept);
    free(self.links.items);
}

void outline_deinit(struct outline *outline)
{
    free(outline->nodes.items);
    free(outline->links.items);
    free(outline->cycles);
    *outline = (struct outline){0};
}
