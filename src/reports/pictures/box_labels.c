#include "reports/pictures/box_labels.h"

void box_labels_set(struct box_labels *labels, const struct slice *slice,
                    const struct short_names *names, uint32_t node)
{
    const char *label = labels->forms[0] = names->of_node[node];
    labels->forms[1] = labels->forms[2] = NULL;
    if (slice->nodes->granularity != BY_FUNCTION || slice->nodes->items[node].function == NO_ID ||
        is_longer_than(slice->nodes->items[node].name, LONGEST_PARSED_NAME))
        return;
    const struct function *function =
        &slice->profile->functions.items[slice->nodes->items[node].function];
    labels->bare.size = 0;
    if (function->name != function->linkage_name || strstr(function->name, "::"))
        write_bare_name(&labels->bare, function->name);
    if (labels->bare.size && labels->bare.size < strlen(label))
        label = labels->forms[1] = buffer_string(&labels->bare);
    const char *innermost = innermost_part(label);
    labels->forms[2] = innermost == label ? NULL : innermost;
}

void box_labels_deinit(struct box_labels *labels)
{
    buffer_deinit(&labels->bare);
}
