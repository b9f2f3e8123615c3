#include "reports/matching.h"

#include "analysis/view/selector.h"

struct error *keep_matching_nodes(const struct slice *slice, const char *source, id_array *nodes)
{
    AUTO(selector_deinit) struct selector selector;
    TRY(selector_init(&selector, slice->profile, source, "the pattern"));
    /* The name of one line or address stands for that row, not for all its function's. */
    bool names_row = false;
    array_each (id, nodes)
        names_row |= !selector.pattern && strcmp(slice->nodes->items[*id].name, source) == 0;
    size_t kept = 0;
    array_each (id, nodes) {
        const struct node *node = &slice->nodes->items[*id];
        if (selects_name(&selector, names_row ? NO_ID : node->function, node->name) ||
            (node->function == NO_ID && !selector.pattern && selects_place(&selector, node->name)))
            nodes->items[kept++] = *id;
    }
    nodes->count = kept;
    return pattern_check(selector.pattern);
}
