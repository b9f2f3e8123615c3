#include "analysis/view/picks.h"

static bool is_same_string(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool is_same_row(const struct node *a, const struct node *b)
{
    /* A file has the module of its first frame, which may be any. */
    return a->line == b->line && is_same_string(a->name, b->name) &&
           is_same_string(a->file, b->file) && is_same_string(a->symbol, b->symbol) &&
           (a->function == NO_ID || is_same_string(a->module, b->module));
}

uint32_t find_row(const struct nodes *nodes, const struct node *row)
{
    for (uint32_t id = 0; id < nodes->count; id++)
        if (is_same_row(&nodes->items[id], row))
            return id;
    return NO_ID;
}

void mark_picks(const struct profile *profile, const struct view_options *options,
                const struct pick *picks, uint8_t *marks, uint8_t mark)
{
    while (picks) {
        enum granularity by = picks->granularity;
        AUTO(nodes_deinit) struct nodes nodes;
        nodes_init(&nodes, profile,
                   &(struct view_options){.granularity = by, .keep_clones = options->keep_clones});
        AUTO_FREE bool *is_picked = allocate_zeroed(nodes.count, sizeof *is_picked);
        for (; picks && picks->granularity == by; picks = picks->earlier)
            for (size_t id = 0; id < nodes.count; id++)
                is_picked[id] |= is_same_row(&nodes.items[id], &picks->row);
        for (size_t frame = 0; frame < profile->frames.count; frame++)
            marks[frame] |= is_picked[nodes.of_frame[frame]] ? mark : 0;
    }
}
