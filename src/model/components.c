#include "model/components.h"

struct search_step {
    uint32_t node, next_arc;
};

/* Tarjan's algorithm, with the search path kept in an array. */
struct search {
    const struct groups *out;
    const uint32_t *targets;
    struct components *components;
    uint32_t *arrival, *earliest_reached;
    uint32_t clock;
    id_array unassigned;
    ARRAY(struct search_step) path;
};

static void enter(struct search *search, uint32_t node)
{
    search->arrival[node] = search->earliest_reached[node] = search->clock++;
    array_push(&search->unassigned, node);
    array_push(&search->path, (struct search_step){node, 0});
}

static void leave(struct search *search, uint32_t node)
{
    search->path.count--;
    if (search->earliest_reached[node] < search->arrival[node]) {
        uint32_t *parents = &search->earliest_reached[array_last(&search->path).node];
        *parents = MIN(*parents, search->earliest_reached[node]);
        return;
    }
    for (uint32_t member = NO_ID; member != node;) {
        member = search->unassigned.items[--search->unassigned.count];
        search->components->of_node[member] = (uint32_t)search->components->count;
    }
    search->components->count++;
}

static void search_from(struct search *search, uint32_t root)
{
    enter(search, root);
    while (search->path.count) {
        struct search_step *step = &array_last(&search->path);
        uint32_t node = step->node;
        struct ids arcs = groups_get(search->out, node);
        if (step->next_arc == arcs.count) {
            leave(search, node);
            continue;
        }
        uint32_t target = search->targets[arcs.items[step->next_arc++]];
        if (search->arrival[target] == NO_ID)
            enter(search, target);
        else if (search->components->of_node[target] == NO_ID)
            search->earliest_reached[node] =
                MIN(search->earliest_reached[node], search->arrival[target]);
    }
}

void components_init(struct components *components, size_t node_count, const struct groups *out,
                     const uint32_t *targets)
{
    *components = (struct components){.of_node = ids_create(node_count)};
    struct search search = {.out = out,
                            .targets = targets,
                            .components = components,
                            .arrival = ids_create(node_count),
                            .earliest_reached = ids_create(node_count)};
    for (uint32_t node = 0; node < node_count; node++)
        if (search.arrival[node] == NO_ID)
            search_from(&search, node);
    groups_init(&components->members, components->count, components->of_node, sizeof(uint32_t),
                node_count);
    components->arrival = search.arrival;
    free(search.earliest_reached);
    free(search.unassigned.items);
    free(search.path.items);
}

void components_deinit(struct components *components)
{
    free(components->of_node);
    free(components->arrival);
    groups_deinit(&components->members);
    *components = (struct components){0};
}
