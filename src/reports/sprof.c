#include "reports/sprof.h"

#include "base/escape.h"
#include "base/sort.h"

enum { COUNT_WIDTH = 9, TIME_WIDTH = 8, PAIR_NAME_WIDTH = 34 };

static const char unknown[] = "<UNKNOWN>";

/* What the rows about a function repeat, formatted once: "NAME [i]\n", then its two times. */
struct pieces {
    size_t name, number, times, end;
};

struct writer {
    const struct sprof_table *table;
    double tick; /* in seconds */
    struct buffer *out;
    struct buffer texts;
    struct pieces *pieces; /* by function, then one for an unknown caller */
};

static void prepare_pieces(struct writer *writer)
{
    size_t count = writer->table->functions.count;
    struct buffer *texts = &writer->texts;
    writer->pieces = allocate(count + 1, sizeof *writer->pieces);
    for (size_t id = 0; id <= count; id++) {
        const struct sprof_function *function =
            id < count ? &writer->table->functions.items[id] : NULL;
        struct pieces *pieces = &writer->pieces[id];
        pieces->name = texts->size;
        escape_plain(texts, function ? function->symbol->name : unknown);
        pieces->number = texts->size;
        if (function) {
            buffer_puts(texts, " [");
            buffer_u64(texts, id, 0);
            buffer_putc(texts, ']');
        }
        buffer_putc(texts, '\n');
        pieces->times = texts->size;
        buffer_fixed(texts, function ? (double)function->ticks * writer->tick : 0, TIME_WIDTH, 2);
        buffer_puts(texts, "    0.00");
        pieces->end = texts->size;
    }
}

static const struct pieces *pieces_of(const struct writer *writer, uint32_t function)
{
    return &writer->pieces[MIN(function, writer->table->functions.count)];
}

static void write_piece(struct writer *writer, size_t start, size_t end)
{
    buffer_add(writer->out, writer->texts.data + start, end - start);
}

static void write_name(struct writer *writer, uint32_t function, ptrdiff_t width)
{
    const struct pieces *pieces = pieces_of(writer, function);
    write_piece(writer, pieces->name, pieces->number);
    buffer_repeat(writer->out, ' ', width - (ptrdiff_t)(pieces->number - pieces->name));
}

static double percent(const struct sprof_table *table, const struct sprof_function *function)
{
    return table->ticks ? 100.0 * (double)function->ticks / (double)table->ticks : 0;
}

static int busiest_first(const void *context, uint32_t a, uint32_t b)
{
    const struct sprof_function *functions = context;
    int order = COMPARE(functions[b].ticks, functions[a].ticks);
    if (!order)
        order = COMPARE(functions[b].calls, functions[a].calls);
    return order ? order : strcmp(functions[a].symbol->name, functions[b].symbol->name);
}

static void write_flat(struct writer *writer)
{
    const struct sprof_table *table = writer->table;
    struct buffer *out = writer->out;
    AUTO_FREE id_array rows = {0};
    for (uint32_t id = 0; id < table->functions.count; id++)
        if (table->functions.items[id].ticks || table->functions.items[id].calls)
            array_push(&rows, id);
    sort_ids(rows.items, rows.count, busiest_first, table->functions.items);

    buffer_printf(out,
                  "Flat profile:\n\nEach sample counts as %g seconds.\n"
                  "  %%   cumulative   self              self     total\n"
                  " time   seconds   seconds    calls  us/call  us/call  name\n",
                  writer->tick);
    uint64_t cumulative = 0;
    array_each (id, &rows) {
        const struct sprof_function *function = &table->functions.items[*id];
        double ticks = (double)function->ticks;
        double calls = (double)function->calls;
        cumulative += function->ticks;
        buffer_fixed(out, percent(table, function), 6, 2);
        buffer_fixed(out, (double)cumulative * writer->tick, 10, 2);
        buffer_fixed(out, ticks * writer->tick, 9, 2);
        buffer_u64(out, function->calls, COUNT_WIDTH);
        buffer_fixed(out, function->calls ? ticks * 1e6 * writer->tick / calls : 0, 9, 2);
        buffer_repeat(out, ' ', 11);
        write_name(writer, *id, 0);
        buffer_putc(out, '\n');
    }
}

/* A caller's or callee's row; `other` is the end of the call that the row names. */
static void write_arc(struct writer *writer, const struct sprof_call *call, uint32_t other)
{
    const struct pieces *pieces = pieces_of(writer, other);
    struct buffer *out = writer->out;
    buffer_puts(out, "            ");
    write_piece(writer, pieces->times, pieces->end);
    buffer_u64(out, call->count, COUNT_WIDTH);
    if (call->to == NO_ID) {
        buffer_printf(out, "/???         %s\n\n", unknown);
        return;
    }
    buffer_putc(out, '/');
    buffer_u64(out, writer->table->functions.items[call->to].calls, -COUNT_WIDTH);
    buffer_puts(out, "   ");
    write_piece(writer, pieces->name, pieces->times);
}

static void write_own_row(struct writer *writer, uint32_t id)
{
    enum { NUMBER_WIDTH = 7 };
    const struct sprof_function *function = &writer->table->functions.items[id];
    const struct pieces *pieces = pieces_of(writer, id);
    struct buffer *out = writer->out;
    size_t number_start = pieces->number + 1;
    size_t number_end = pieces->times - 1;
    write_piece(writer, number_start, number_end);
    buffer_repeat(out, ' ', NUMBER_WIDTH - (ptrdiff_t)(number_end - number_start));
    buffer_fixed(out, percent(writer->table, function), 5, 1);
    write_piece(writer, pieces->times, pieces->end);
    buffer_u64(out, function->calls, COUNT_WIDTH);
    buffer_repeat(out, ' ', 9);
    write_piece(writer, pieces->name, pieces->times);
}

static void write_graph(struct writer *writer)
{
    const struct sprof_table *table = writer->table;
    const struct sprof_call *calls = table->calls.items;
    buffer_puts(writer->out, "\nindex % time    self  children    called     name\n\n");
    for (uint32_t id = 0; id < table->functions.count; id++) {
        struct ids callers = groups_get(&table->callers, id);
        struct ids callees = groups_get(&table->callees, id);
        if (!callers.count && !callees.count)
            continue;
        for (size_t i = callers.count; i--;)
            write_arc(writer, &calls[callers.items[i]], calls[callers.items[i]].from);
        write_own_row(writer, id);
        for (size_t i = callees.count; i--;)
            write_arc(writer, &calls[callees.items[i]], calls[callees.items[i]].to);
        buffer_puts(writer->out, "-----------------------------------------------\n");
    }
}

static void write_pair(struct writer *writer, const struct sprof_call *call)
{
    write_name(writer, call->from, PAIR_NAME_WIDTH);
    buffer_putc(writer->out, ' ');
    write_name(writer, call->to, PAIR_NAME_WIDTH);
    buffer_putc(writer->out, ' ');
    buffer_u64(writer->out, call->count, COUNT_WIDTH);
    buffer_putc(writer->out, '\n');
}

static void write_pairs(struct writer *writer)
{
    const struct sprof_table *table = writer->table;
    const struct sprof_call *calls = table->calls.items;
    for (uint32_t id = 0; id < table->functions.count; id++) {
        struct ids callers = groups_get(&table->callers, id);
        struct ids callees = groups_get(&table->callees, id);
        for (size_t i = callers.count; i--;)
            if (calls[callers.items[i]].from == NO_ID)
                write_pair(writer, &calls[callers.items[i]]);
        for (size_t i = callees.count; i--;)
            write_pair(writer, &calls[callees.items[i]]);
    }
}

void report_sprof(const struct sprof_table *table, unsigned parts, double rate, struct buffer *out)
{
    struct writer writer = {.table = table, .tick = 1 / rate, .out = out};
    prepare_pieces(&writer);
    if (parts & SPROF_FLAT)
        write_flat(&writer);
    if (parts & SPROF_GRAPH)
        write_graph(&writer);
    if (parts & SPROF_PAIRS)
        write_pairs(&writer);
    buffer_deinit(&writer.texts);
    free(writer.pieces);
}
