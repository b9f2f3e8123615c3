#include "compat/routines/tables.h"

#include <inttypes.h>

#include "base/parallel.h"

enum { COUNT_WIDTH = 7, TIME_WIDTH = 7, WIDE_TIME_WIDTH = 11, NUMBER_WIDTH = 6, TIMES_START = 13 };
enum { ENTRIES_PER_PART = 128, PARTS_PER_BATCH = 16, PREFETCH_STEPS = 3 };

void write_entry_number(const struct routine *routine, int width, struct buffer *out)
{
    for (uint32_t rest = routine->number; rest; rest /= 10)
        width--;
    buffer_repeat(out, ' ', width - 2);
    buffer_putc(out, routine->shown ? '[' : '(');
    buffer_u64(out, routine->number, 0);
    buffer_putc(out, routine->shown ? ']' : ')');
}

void write_granularity(uint64_t bin_bytes, double ticks, double rate, const char *dimension,
                       struct buffer *out)
{
    buffer_printf(out, "granularity: each sample hit covers %" PRIu64 " byte(s)", bin_bytes);
    if (ticks > 0)
        buffer_printf(out, " for %.2f%% of %.2f %s\n\n", 100 / ticks, ticks / rate, dimension);
    else
        buffer_puts(out, " no time propagated\n\n");
}

static void write_label(const struct gprof_tables *tables, uint32_t id, struct buffer *out)
{
    tables->write_name(tables->context, id, out);
    uint32_t cycle = routine_cycle_number(tables->graph, id);
    if (cycle) {
        buffer_putc(out, tables->layout->cycle_gap);
        buffer_puts(out, "<cycle ");
        buffer_u64(out, cycle, 0);
        buffer_putc(out, '>');
    }
    buffer_putc(out, ' ');
    write_entry_number(&tables->graph->routines.items[id], 0, out);
    if (tables->write_footnote)
        tables->write_footnote(tables->context, id, out);
}

static void write_cell(double value, int width, struct buffer *out)
{
    buffer_putc(out, ' ');
    buffer_fixed(out, value, width, 2);
}

void write_flat_rows(const struct gprof_tables *tables, double per_call_scale, struct buffer *out)
{
    const struct routine_graph *graph = tables->graph;
    bool traditional = tables->layout->traditional;
    AUTO_FREE id_array rows = {0};
    routines_in_flat_order(graph, tables->unused, &rows);
    if (tables->row_limit)
        rows.count = MIN(rows.count, tables->row_limit);
    double cumulative = 0;
    array_each (id, &rows) {
        if (&array_last(&rows) - id > 2 * PREFETCH_STEPS) {
            prefetch_routine(graph, id[2 * PREFETCH_STEPS]);
            __builtin_prefetch(graph->routines.items[id[PREFETCH_STEPS]].name);
        }
        const struct routine *routine = &graph->routines.items[*id];
        double percent = 100 * routine->ticks / (graph->total_ticks > 0 ? graph->total_ticks : 1);
        cumulative += routine->ticks;
        buffer_fixed(out, percent, traditional ? 5 : 6, traditional ? 1 : 2);
        write_cell(cumulative / tables->rate, traditional ? 10 : 9, out);
        write_cell(routine->ticks / tables->rate, 8, out);
        if (routine->calls) {
            double calls = (double)routine->calls;
            double total = routine->ticks + routine->child_ticks;
            buffer_putc(out, ' ');
            buffer_u64(out, routine->calls, 8);
            write_cell(per_call_scale * routine->ticks / tables->rate / calls, 8, out);
            write_cell(per_call_scale * total / tables->rate / calls, 8, out);
        }
        buffer_repeat(out, ' ', 2 + (routine->calls ? 0 : tables->layout->uncalled_padding));
        if (traditional)
            write_label(tables, *id, out);
        else
            tables->write_name(tables->context, *id, out);
        buffer_putc(out, '\n');
    }
}

/* All that an arc's line says of the routine at its other end, small enough to stay in cache. */
struct neighbour {
    size_t label_start;
    uint32_t label_length;
    uint32_t unit;
    uint64_t unit_calls;
};

struct graph_writer {
    const struct gprof_tables *tables;
    const struct routine_graph *graph;
    struct buffer *out;
    int child_width;
    const struct neighbour *neighbours;
    const char *labels; /* each with its line end */
    id_array rows;
};

static bool is_used(const struct routine *routine)
{
    return routine->calls || routine->self_calls || routine->graph_self != 0 ||
           routine->graph_child != 0;
}

static struct neighbour *describe_neighbours(const struct gprof_tables *tables,
                                             struct buffer *labels)
{
    const struct routine_graph *graph = tables->graph;
    struct neighbour *neighbours = allocate(graph->symbol_count, sizeof *neighbours);
    for (uint32_t id = 0; id < graph->symbol_count; id++) {
        const struct routine *routine = &graph->routines.items[id];
        size_t start = labels->size;
        if (tables->unused || is_used(routine) || groups_get(&graph->callers, id).count ||
            groups_get(&graph->callees, id).count) {
            write_label(tables, id, labels);
            buffer_putc(labels, '\n');
        }
        neighbours[id] = (struct neighbour){start, (uint32_t)(labels->size - start), routine->unit,
                                            graph->routines.items[routine->unit].calls};
    }
    return neighbours;
}

static void end_with_label(struct graph_writer *writer, int indent, uint32_t id)
{
    const struct neighbour *neighbour = &writer->neighbours[id];
    buffer_repeat(writer->out, ' ', indent);
    buffer_add(writer->out, writer->labels + neighbour->label_start, neighbour->label_length);
}

static void write_times(struct graph_writer *writer, double self, double child)
{
    write_cell(self / writer->tables->rate, TIME_WIDTH, writer->out);
    write_cell(child / writer->tables->rate, writer->child_width, writer->out);
    buffer_putc(writer->out, ' ');
}

static void write_calls(const struct routine *routine, bool blank_if_none, struct buffer *out)
{
    if (blank_if_none && !routine->calls && !routine->self_calls)
        buffer_repeat(out, ' ', COUNT_WIDTH);
    else
        buffer_u64(out, routine->calls, COUNT_WIDTH);
    if (routine->self_calls) {
        buffer_putc(out, '+');
        buffer_u64(out, routine->self_calls, -COUNT_WIDTH);
    } else {
        buffer_repeat(out, ' ', 1 + COUNT_WIDTH);
    }
}

static void write_arcs(struct graph_writer *writer, bool are_callers)
{
    struct buffer *out = writer->out;
    array_each (id, &writer->rows) {
        const struct routine_call *call = &writer->graph->calls.items[*id];
        const struct neighbour *callee = &writer->neighbours[call->to];
        if (writer->neighbours[call->from].unit == callee->unit) {
            buffer_u64(out, call->count,
                       TIMES_START + TIME_WIDTH + writer->child_width + 2 + COUNT_WIDTH);
            buffer_repeat(out, ' ', 1 + COUNT_WIDTH);
        } else {
            buffer_repeat(out, ' ', TIMES_START - 1);
            write_times(writer, call->self, call->child);
            buffer_u64(out, call->count, COUNT_WIDTH);
            buffer_putc(out, '/');
            buffer_u64(out, callee->unit_calls, -COUNT_WIDTH);
        }
        end_with_label(writer, 5, are_callers ? call->from : call->to);
    }
}

static void write_own_line(struct graph_writer *writer, const struct routine *routine)
{
    struct buffer *out = writer->out;
    /* The column is cut, bracket and all; the label at the end of the line has the whole number. */
    buffer_reserve(out, 32);
    size_t column_end = out->size + NUMBER_WIDTH;
    write_entry_number(routine, 0, out);
    buffer_repeat(out, ' ', NUMBER_WIDTH);
    out->size = column_end;

    double ticks = writer->graph->graph_ticks > 0 ? writer->graph->graph_ticks : 1;
    buffer_putc(out, ' ');
    buffer_fixed(out, 100 * (routine->graph_self + routine->graph_child) / ticks, 5, 1);
    write_times(writer, routine->graph_self, routine->graph_child);
    write_calls(routine, routine->name != NULL, out);
}

static void write_function_entry(struct graph_writer *writer, uint32_t id)
{
    routine_callers_in_order(writer->graph, id, &writer->rows);
    if (!writer->rows.count) {
        buffer_repeat(writer->out, ' ', 42 + writer->child_width);
        buffer_puts(writer->out, "<spontaneous>\n");
    }
    write_arcs(writer, true);
    write_own_line(writer, &writer->graph->routines.items[id]);
    end_with_label(writer, 1, id);
    routine_callees_in_order(writer->graph, id, &writer->rows);
    write_arcs(writer, false);
}

static void write_cycle_entry(struct graph_writer *writer, uint32_t id)
{
    const struct routine *routines = writer->graph->routines.items;
    write_own_line(writer, &routines[id]);
    buffer_printf(writer->out, " <cycle %u as a whole>%c[%u]\n",
                  routine_cycle_number(writer->graph, id), writer->tables->layout->cycle_gap,
                  routines[id].number);
    routine_members_in_order(writer->graph, id, &writer->rows);
    array_each (member, &writer->rows) {
        buffer_repeat(writer->out, ' ', TIMES_START - 1);
        write_times(writer, routines[*member].graph_self, routines[*member].graph_child);
        write_calls(&routines[*member], false, writer->out);
        end_with_label(writer, 5, *member);
    }
}

static void write_entry(struct graph_writer *writer, uint32_t id)
{
    bool traditional = writer->tables->layout->traditional;
    if (writer->graph->routines.items[id].name)
        write_function_entry(writer, id);
    else
        write_cycle_entry(writer, id);
    buffer_repeat(writer->out, '\n', traditional);
    buffer_repeat(writer->out, '-', 47);
    buffer_repeat(writer->out, '\n', 1 + traditional);
}

/*
 * Entries come in order of time, so every line visits three large tables at random. Asking for each
 * table's rows one entry earlier than the next table's lets the cache misses overlap.
 */
PREFETCHER void prefetch(const struct graph_writer *writer, const struct groups *groups,
                         const uint32_t *coming)
{
    const struct routine_call *calls = writer->graph->calls.items;
    bool are_callers = groups == &writer->graph->callers;
    for (size_t step = 0; step < PREFETCH_STEPS; step++) {
        struct ids ids = coming[step] < writer->graph->symbol_count
                             ? groups_get(groups, coming[step])
                             : (struct ids){0};
        for (size_t i = 0; i < ids.count; i++) {
            const struct routine_call *call = &calls[ids.items[i]];
            const uint32_t *other = are_callers ? &call->from : &call->to;
            if (step == 0) {
                const struct neighbour *neighbour = &writer->neighbours[*other];
                __builtin_prefetch(writer->labels + neighbour->label_start);
                __builtin_prefetch(writer->labels + neighbour->label_start +
                                   neighbour->label_length);
            } else {
                __builtin_prefetch(step == 1 ? (const void *)&writer->neighbours[*other] : call);
            }
        }
    }
}

/* Consecutive entries, written by several threads into a buffer for each part. */
struct entry_batch {
    struct graph_writer writer;
    struct ids entries;
    struct buffer parts[PARTS_PER_BATCH];
};

static void write_part(void *context, size_t part, size_t worker)
{
    (void)worker;
    struct entry_batch *batch = context;
    struct buffer text = batch->parts[part]; /* a copy, so that threads share no cache line */
    struct graph_writer writer = batch->writer;
    writer.out = &text;
    const uint32_t *entries = batch->entries.items;
    size_t end = MIN((part + 1) * ENTRIES_PER_PART, batch->entries.count);
    for (size_t i = part * ENTRIES_PER_PART; i < end; i++) {
        if (i + PREFETCH_STEPS < end) {
            prefetch(&writer, &writer.graph->callers, &entries[i + 1]);
            prefetch(&writer, &writer.graph->callees, &entries[i + 1]);
            prefetch_routine(writer.graph, entries[i + 1]);
        }
        write_entry(&writer, entries[i]);
    }
    batch->parts[part] = text;
    free(writer.rows.items);
}

void write_graph_entries(const struct gprof_tables *tables, struct buffer *out)
{
    const struct routine_graph *graph = tables->graph;
    AUTO_FREE id_array entries = {0};
    for (size_t i = 0; i < graph->routines.count; i++) {
        const struct routine *routine = &graph->routines.items[graph->by_number[i]];
        if (routine->shown && !routine->has_no_rows && !routine->is_line &&
            (tables->unused || is_used(routine)))
            array_push(&entries, graph->by_number[i]);
    }
    if (tables->row_limit)
        entries.count = MIN(entries.count, tables->row_limit);

    AUTO(buffer_deinit) struct buffer labels = {0};
    AUTO_FREE struct neighbour *neighbours = describe_neighbours(tables, &labels);
    struct entry_batch batch = {
        {.tables = tables,
         .graph = graph,
         .child_width = tables->layout->traditional ? WIDE_TIME_WIDTH : TIME_WIDTH,
         .neighbours = neighbours,
         .labels = labels.data}};
    for (size_t done = 0; done < entries.count; done += batch.entries.count) {
        size_t count = MIN(entries.count - done, (size_t)PARTS_PER_BATCH * ENTRIES_PER_PART);
        size_t parts = (count + ENTRIES_PER_PART - 1) / ENTRIES_PER_PART;
        batch.entries = (struct ids){entries.items + done, count};
        parallel_for(0, parts, write_part, &batch);
        for (size_t i = 0; i < parts; i++) {
            buffer_add(out, batch.parts[i].data, batch.parts[i].size);
            batch.parts[i].size = 0;
        }
    }
    for (size_t i = 0; i < PARTS_PER_BATCH; i++)
        buffer_deinit(&batch.parts[i]);
}
