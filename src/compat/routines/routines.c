/* The table of routines, and the crediting of histogram bins to them. */
#include "compat/routines/routines.h"

#include "base/containers/sort.h"

void routine_graph_deinit(struct routine_graph *graph)
{
    free(graph->routines.items);
    free(graph->starts.items);
    free(graph->calls.items);
    free(graph->by_number);
    free(graph->units);
    groups_deinit(&graph->callers);
    groups_deinit(&graph->callees);
    groups_deinit(&graph->members);
    *graph = (struct routine_graph){0};
}

/* Moves row `order[i].id` to row i, along the cycles of the permutation to spare a second table. */
static void permute(struct routine *rows, struct keyed_id *order, size_t count)
{
    for (uint32_t first = 0; first < count; first++) {
        if (order[first].id == first)
            continue;
        struct routine displaced = rows[first];
        for (uint32_t at = first; order[at].id != at;) {
            uint32_t source = order[at].id;
            rows[at] = source == first ? displaced : rows[source];
            order[at].id = at;
            at = source;
        }
    }
}

struct routine_range routines_settle(struct routine_graph *graph, uint64_t end)
{
    struct routine_range range = {(uint32_t)graph->starts.count, 0};
    size_t count = graph->routines.count - range.first;
    if (!count)
        return range;
    struct routine *rows = graph->routines.items + range.first;
    AUTO_FREE struct keyed_id *order = allocate(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed_id){rows[i].start, i};
    sort_keyed_ids(order, count);
    permute(rows, order, count);

    for (size_t i = 0; i < count; i++) {
        if (!range.count || rows[range.count - 1].start != rows[i].start)
            rows[range.count++] = rows[i];
        else if (rows[i].rank < rows[range.count - 1].rank)
            rows[range.count - 1] = rows[i];
    }
    for (size_t i = 0; i < range.count; i++) {
        rows[i].end = i + 1 < range.count ? rows[i + 1].start : MAX(end, rows[i].start);
        array_push(&graph->starts, rows[i].start);
    }
    graph->routines.count = graph->starts.count;
    return range;
}

/* The last routine of a non-empty range that starts at or before the address, else its first. */
static uint32_t seek(const struct routine_graph *graph, struct routine_range range,
                     uint64_t address)
{
    uint32_t at = range.first;
    for (uint32_t left = range.count; left > 1;) {
        uint32_t half = left / 2;
        at += graph->starts.items[at + half] <= address ? half : 0;
        left -= half;
    }
    return at;
}

uint32_t routine_at(const struct routine_graph *graph, struct routine_range range, uint64_t address)
{
    if (!range.count || address < graph->starts.items[range.first] ||
        address >= graph->routines.items[range.first + range.count - 1].end)
        return NO_ID;
    return seek(graph, range, address);
}

void routine_select(struct routine_graph *graph, uint32_t routine, unsigned lists)
{
    graph->routines.items[routine].lists |= lists;
    graph->lists_in_use |= lists;
}

bool routine_passes(const struct routine_graph *graph, const struct routine *routine,
                    enum selection selection)
{
    if (graph->lists_in_use & selection)
        return routine->lists & selection;
    return !(routine->lists & EXCLUDED(selection));
}

double bin_halfwords(const struct histogram *histogram)
{
    uint64_t halfwords = (histogram->high - histogram->low) / 2;
    return histogram->bin_count ? (double)halfwords / histogram->bin_count : 0;
}

size_t routines_add_histogram(struct routine_graph *graph, struct routine_range range,
                              const struct histogram *histogram)
{
    double width = bin_halfwords(histogram);
    double weight = graph->rate ? (double)graph->rate / histogram->rate : 1;
    uint32_t first = range.count ? seek(graph, range, histogram->low) : range.first;
    uint32_t end = range.first + range.count;
    size_t reached = range.count ? seek(graph, range, histogram->high) - first : 0;
    array_each (bin, &histogram->bins) {
        uint64_t low = histogram->low / 2 + (uint64_t)(width * bin->index);
        uint64_t high = histogram->low / 2 + (uint64_t)(width * (bin->index + 1.0));
        double ticks = (double)bin->ticks * weight;
        graph->total_ticks += ticks;
        while (first < end && graph->routines.items[first].end / 2 <= low)
            first++;
        for (uint32_t id = first; id < end && graph->starts.items[id] / 2 < high; id++) {
            struct routine *routine = &graph->routines.items[id];
            uint64_t overlap = MIN(high, routine->end / 2) - MAX(low, routine->start / 2);
            /* Dividing by the average width, not this bin's, is how shares come to pass 100%. */
            double credit = overlap ? (double)overlap * ticks / width : 0;
            if (routine_passes(graph, routine, SELECT_FLAT))
                routine->ticks += credit;
            else
                graph->total_ticks -= credit;
        }
    }
    return reached;
}
