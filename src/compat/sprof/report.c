#include "compat/sprof/report.h"

#include "base/containers/sort.h"
#include "base/escape.h"

enum { COUNT_WIDTH = 9, TIME_WIDTH = 8, PAIR_NAME_WIDTH = 34 };

static const char unknown[] = "<UNKNOWN>";

/* What the rows about a function repeat, formatted once: "NAME [i]\n", its times, "/CALLS". */
struct pieces {
    size_t name, number, times, calls, end;
};

struct sprof_writer {
    const struct sprof_table *table;
    double tick; /* in seconds */
    struct buffer *out;
    struct buffer texts;
    struct pieces *pieces; /* by function, then one for an unknown caller */
};

static void prepare_pieces(struct sprof_writer *writer)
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
        pieces->calls = texts->size;
        buffer_putc(texts, '/');
        buffer_u64(texts, function ? function->calls : 0, -COUNT_WIDTH);
        buffer_puts(texts, "   ");
        pieces->end = texts->size;
    }
}

static const struct pieces *pieces_of(const struct sprof_writer *writer, uint32_t function)
{
    return &writer->pieces[MIN(function, writer->table->functions.count)];
}

static void write_piece(struct sprof_writer *writer, size_t start, size_t end)
{
    buffer_add(writer->out, writer->texts.data + start, end - start);
}

static void write_name(struct sprof_writer *writer, uint32_t function, ptrdiff_t width)
{
    const struct pieces *pieces = pieces_of(writer, function);
    write_piece(writer, pieces->name, pieces->number);
    buffer_repeat(writer->out, ' ', width - (ptrdiff_t)(pieces->number - pieces->name));
}

static double percent(const struct sprof_table *table, const struct sprof_function *function)
{
    return table->ticks ? 100.0 * (double)function->ticks / (double)table->ticks : 0;
}

static int by_name(const void *context, uint32_t a, uint32_t b)
{
    const struct sprof_function *functions = context;
    return strcmp(functions[a].symbol->name, functions[b].symbol->name);
}

/* By ticks, then calls, then name. Only the rows that tie on both counts need comparing. */
static void list_busiest_first(const struct sprof_table *table, id_array *rows)
{
    const struct sprof_function *functions = table->functions.items;
    AUTO_FREE ARRAY(struct keyed_id) order = {0};
    for (uint32_t id = 0; id < table->functions.count; id++)
        if (functions[id].ticks || functions[id].calls)
            array_push(&order, (struct keyed_id){~functions[id].calls, id});
    sort_keyed_ids(order.items, order.count);
    array_each (row, &order)
        row->key = ~functions[row->id].ticks;
    sort_keyed_ids(order.items, order.count);

    for (size_t first = 0, i = 0; i < order.count; i++) {
        const struct keyed_id *row = &order.items[i];
        array_push(rows, row->id);
        if (i + 1 == order.count || row[1].key != row->key ||
            functions[row[1].id].calls != functions[row->id].calls) {
            sort_ids(rows->items + first, i + 1 - first, by_name, functions);
            first = i + 1;
        }
    }
}

static void write_flat(struct sprof_writer *writer)
{
    const struct sprof_table *table = writer->table;
    struct buffer *out = writer->out;
    AUTO_FREE id_array rows = {0};
    list_busiest_first(table, &rows);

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

static void write_arc(struct sprof_writer *writer, const struct sprof_partner *partner,
                      uint32_t callee)
{
    const struct pieces *pieces = pieces_of(writer, partner->function);
    buffer_puts(writer->out, "            ");
    write_piece(writer, pieces->times, pieces->calls);
    buffer_u64(writer->out, partner->calls, COUNT_WIDTH);
    if (callee == NO_ID) {
        buffer_printf(writer->out, "/???         %s\n\n", unknown);
        return;
    }
    write_piece(writer, writer->pieces[callee].calls, writer->pieces[callee].end);
    write_piece(writer, pieces->name, pieces->times);
}

static void write_own_row(struct sprof_writer *writer, uint32_t id)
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
    write_piece(writer, pieces->times, pieces->calls);
    buffer_u64(out, function->calls, COUNT_WIDTH);
    buffer_repeat(out, ' ', 9);
    write_piece(writer, pieces->name, pieces->times);
}

static void write_graph(struct sprof_writer *writer)
{
    const struct sprof_partners *callers = &writer->table->callers;
    const struct sprof_partners *callees = &writer->table->callees;
    buffer_puts(writer->out, "\nindex % time    self  children    called     name\n\n");
    for (uint32_t id = 0; id < writer->table->functions.count; id++) {
        if (callers->starts[id] == callers->ends[id] && callees->starts[id] == callees->ends[id])
            continue;
        for (uint32_t i = callers->ends[id]; i-- > callers->starts[id];)
            write_arc(writer, &callers->rows[i], id);
        write_own_row(writer, id);
        for (uint32_t i = callees->ends[id]; i-- > callees->starts[id];)
            write_arc(writer, &callees->rows[i], callees->rows[i].function);
        buffer_puts(writer->out, "-----------------------------------------------\n");
    }
}

static void write_pair(struct sprof_writer *writer, uint32_t caller, uint32_t callee,
                       uint64_t calls)
{
    write_name(writer, caller, PAIR_NAME_WIDTH);
    buffer_putc(writer->out, ' ');
    write_name(writer, callee, PAIR_NAME_WIDTH);
    buffer_putc(writer->out, ' ');
    buffer_u64(writer->out, calls, COUNT_WIDTH);
    buffer_putc(writer->out, '\n');
}

static void write_pairs(struct sprof_writer *writer)
{
    const struct sprof_partners *callers = &writer->table->callers;
    const struct sprof_partners *callees = &writer->table->callees;
    for (uint32_t id = 0; id < writer->table->functions.count; id++) {
        for (uint32_t i = callers->ends[id]; i-- > callers->starts[id];)
            if (callers->rows[i].function == NO_ID)
                write_pair(writer, NO_ID, id, callers->rows[i].calls);
        for (uint32_t i = callees->ends[id]; i-- > callees->starts[id];)
            write_pair(writer, id, callees->rows[i].function, callees->rows[i].calls);
    }
}

void report_sprof(const struct sprof_table *table, unsigned parts, double rate, struct buffer *out)
{
    struct sprof_writer writer = {.table = table, .tick = 1 / rate, .out = out};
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
