#include "formats/chrome/spans.h"

#include "base/budget.h"

static int outer_first(const void *left, const void *right)
{
    const struct trace_span *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(a->order, b->order);
}

static void sort_spans(span_array *spans)
{
    for (size_t i = 1; i < spans->count; i++) {
        if (outer_first(&spans->items[i - 1], &spans->items[i]) > 0) {
            qsort(spans->items, spans->count, sizeof *spans->items, outer_first);
            return;
        }
    }
}

static bool is_in_order_of_ending(const span_array *spans)
{
    bool has_nesting = false;
    for (size_t i = 1; i < spans->count; i++) {
        if (spans->items[i].end < spans->items[i - 1].end)
            return false;
        has_nesting |= spans->items[i].start < spans->items[i - 1].start;
    }
    return has_nesting;
}

/* An end closes the innermost span that is open. */
static void pair_edges(struct span_sink *sink, struct thread_spans *spans)
{
    AUTO_FREE id_array open = {0};
    sort_spans(&spans->edges);
    array_each (edge, &spans->edges) {
        if (edge->location != NO_ID) {
            array_push(&open, (uint32_t)spans->whole.count);
            array_push(&spans->whole, *edge);
        } else if (open.count) {
            spans->whole.items[open.items[--open.count]].end = edge->start;
        } else {
            sink->unopened_count++;
        }
    }
}

struct open_span {
    int64_t end;
    int64_t limit; /* the earliest end of it and those around it */
    uint32_t location, node;
};

struct sweep {
    struct span_sink *sink;
    uint32_t labels;
    int64_t now;
    ARRAY(struct open_span) levels;
};

static void push_level(struct sweep *sweep, uint32_t location, int64_t end)
{
    struct open_span outer = sweep->levels.count
                                 ? array_last(&sweep->levels)
                                 : (struct open_span){.limit = INT64_MAX, .node = NO_ID};
    uint32_t node = stack_tree_child(&sweep->sink->tree, (struct tree_link){outer.node, location});
    array_push(&sweep->levels, (struct open_span){end, MIN(end, outer.limit), location, node});
}

static struct error *charge_until(struct sweep *sweep, int64_t time)
{
    struct timed_cost cost = {sweep->now, .metric = sweep->sink->wall_metric, .lasts = true};
    sweep->now = time;
    if (!sweep->levels.count || time <= cost.time)
        return NULL;
    cost.weight = (double)(time - cost.time);
    TRY(stack_tree_row(&sweep->sink->tree, array_last(&sweep->levels).node, sweep->labels,
                       &cost.row));
    row_add_timed(sweep->sink->tree.profile, cost);
    return NULL;
}

/* A span that outlasts one around it goes on without that one. */
static struct error *advance(struct sweep *sweep, int64_t time)
{
    while (sweep->levels.count && array_last(&sweep->levels).limit <= time) {
        int64_t limit = array_last(&sweep->levels).limit;
        TRY(charge_until(sweep, limit));
        size_t count = sweep->levels.count;
        while (sweep->levels.count && array_last(&sweep->levels).limit == limit)
            sweep->levels.count--;
        TRY(budget_spend((count - sweep->levels.count - 1) * sizeof(struct open_span)));
        for (size_t i = sweep->levels.count; i < count; i++)
            if (sweep->levels.items[i].end > limit)
                push_level(sweep, sweep->levels.items[i].location, sweep->levels.items[i].end);
    }
    return charge_until(sweep, time);
}

static struct error *sweep_spans(struct sweep *sweep, const span_array *spans)
{
    struct span_sink *sink = sweep->sink;
    array_each (span, spans) {
        uint32_t row;
        TRY(advance(sweep, span->start));
        push_level(sweep, span->location, span->end);
        TRY(stack_tree_row(&sink->tree, array_last(&sweep->levels).node, sweep->labels, &row));
        row_add(sink->tree.profile, row, sink->calls_metric, 1);
    }
    return advance(sweep, INT64_MAX);
}

struct error *spans_add(struct span_sink *sink, struct thread_spans *spans, uint32_t labels)
{
    if (sink->has_inner_first || is_in_order_of_ending(&spans->whole))
        array_each (span, &spans->whole)
            span->order = UINT32_MAX - span->order;
    pair_edges(sink, spans);
    array_each (span, &spans->whole) {
        sink->unclosed_count += span->end == STILL_OPEN;
        span->end = MIN(span->end, sink->last_time);
    }
    sort_spans(&spans->whole);
    struct sweep sweep = {sink, labels};
    struct error *error = sweep_spans(&sweep, &spans->whole);
    free(sweep.levels.items);
    return error;
}
