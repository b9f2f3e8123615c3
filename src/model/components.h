/* Strongly connected components: the cycles of a call graph. Linear time, no recursion. */
#pragma once

#include "base/containers/groups.h"

struct components {
    size_t count;
    /* Numbered so that a component comes after every one it reaches: callees before callers. */
    uint32_t *of_node;
    struct groups members;
    uint32_t *arrival; /* when the search, from node 0 up and along arcs in order, met each node */
};

/* `out` groups arcs by their source; `targets` has each arc's target. */
void components_init(struct components *components, size_t node_count, const struct groups *out,
                     const uint32_t *targets);
void components_deinit(struct components *components);
