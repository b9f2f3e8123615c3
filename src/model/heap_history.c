#include "model/heap_history.h"

void heap_history_deinit(struct heap_history *history)
{
    free(history->levels.items);
    *history = (struct heap_history){0};
}

void heap_history_copy(struct heap_history *into, const struct heap_history *from)
{
    heap_history_deinit(into);
    *into = *from;
    into->levels = (u64_array){0};
    array_each (level, &from->levels)
        array_push(&into->levels, *level);
}

void heap_history_add(struct heap_history *into, const struct heap_history *from)
{
    struct heap_history sum = {into->runs + from->runs, into->peak_variance + from->peak_variance,
                               into->peak_rss + from->peak_rss};
    bool is_known = into->runs && from->runs;
    heap_history_deinit(into);
    if (is_known)
        *into = sum;
}
