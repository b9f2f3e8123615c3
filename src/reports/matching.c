#include "reports/matching.h"

#include "base/pattern.h"

struct error *keep_matching_nodes(const struct slice *slice, const char *source, id_array *nodes)
{
    AUTO(pattern_release) struct pattern *pattern = NULL;
    TRY(pattern_create(source, "the pattern", &pattern));
    size_t kept = 0;
    array_each (node, nodes)
        if (pattern_matches(pattern, slice->nodes->items[*node].name))
            nodes->items[kept++] = *node;
    nodes->count = kept;
    return pattern_check(pattern);
}
