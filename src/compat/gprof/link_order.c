#include "compat/gprof/link_order.h"

#include "base/containers/sort.h"

/* A function's place in its chain. The chain's own facts are kept at its root. */
struct chain_link {
    uint32_t parent, next;
    uint32_t first, last;
    uint64_t calls;
    bool ran;
};

static uint32_t root_of(struct chain_link *links, uint32_t id)
{
    while (links[id].parent != id)
        id = links[id].parent = links[links[id].parent].parent;
    return id;
}

static void append_chain(struct chain_link *links, uint32_t front, uint32_t back)
{
    links[links[front].last].next = links[back].first;
    links[front].last = links[back].last;
    links[front].calls += links[back].calls;
    links[back].parent = front;
}

/* Lines stand for the function that they are in. */
static uint32_t *functions_of(const struct routine_graph *graph)
{
    uint32_t *functions = ids_in_order(graph->symbol_count);
    for (size_t id = 1; id < graph->symbol_count; id++)
        if (graph->routines.items[id].is_line)
            functions[id] = functions[id - 1];
    return functions;
}

static void join_chains(const struct routine_graph *graph, const uint32_t *functions,
                        struct chain_link *links)
{
    AUTO_FREE struct keyed_id *busiest = allocate(graph->calls.count, sizeof *busiest);
    for (uint32_t i = 0; i < graph->calls.count; i++)
        busiest[i] = (struct keyed_id){~graph->calls.items[i].count, i};
    sort_keyed_ids(busiest, graph->calls.count);
    for (size_t i = 0; i < graph->calls.count && ~busiest[i].key; i++) {
        const struct routine_call *call = &graph->calls.items[busiest[i].id];
        uint32_t caller = functions[call->from];
        uint32_t above = root_of(links, caller);
        uint32_t below = root_of(links, functions[call->to]);
        links[above].calls += call->count;
        if (above == below)
            continue;
        /* Of the two ways to join the chains, the one that brings more of the pair to the seam. */
        int forward = (links[above].last == caller) + (links[below].first == call->to);
        int backward = (links[above].first == caller) + (links[below].last == call->to);
        if (forward >= backward)
            append_chain(links, above, below);
        else
            append_chain(links, below, above);
    }
}

static int busiest_chain_first(const void *context, uint32_t a, uint32_t b)
{
    const struct chain_link *links = context;
    int order = COMPARE(links[b].calls, links[a].calls);
    return order ? order : links[b].ran - links[a].ran;
}

void routines_in_link_order(const struct routine_graph *graph, id_array *ids)
{
    AUTO_FREE uint32_t *functions = functions_of(graph);
    AUTO_FREE struct chain_link *links = allocate_zeroed(graph->symbol_count, sizeof *links);
    for (uint32_t id = 0; id < graph->symbol_count; id++) {
        links[id] = (struct chain_link){.parent = id, .next = NO_ID, .first = id, .last = id};
        links[functions[id]].ran |= graph->routines.items[id].ticks > 0;
    }
    join_chains(graph, functions, links);

    AUTO_FREE id_array roots = {0};
    for (uint32_t id = 0; id < graph->symbol_count; id++)
        if (links[id].parent == id && functions[id] == id)
            array_push(&roots, id);
    sort_ids(roots.items, roots.count, busiest_chain_first, links);
    ids->count = 0;
    array_each (root, &roots)
        for (uint32_t id = links[*root].first; id != NO_ID; id = links[id].next)
            array_push(ids, id);
}
