#include "compat/solaris/prof_report.h"

#include <inttypes.h>

#include "base/containers/sort.h"
#include "base/escape.h"
#include "symbols/name/demangle.h"

struct prof_writer {
    const struct prof_table *table;
    const struct prof_settings *settings;
    const struct routine *routines;
    double rate;
    struct buffer *out;
    id_array rows;
    struct string_pool strings;
    const char **names; /* by routine, for those in `rows` */
    bool *shares_name;
};

static bool is_used(const struct routine *routine)
{
    return routine->calls || routine->ticks != 0;
}

static void append_name(const struct prof_writer *writer, const char *name, struct buffer *out)
{
    if (writer->settings->demangles)
        demangle(name, out);
    else
        buffer_puts(out, name);
}

/* In an old file's table, aliases share a row. */
static const char *name_row(struct prof_writer *writer, uint32_t id, struct buffer *scratch)
{
    const struct prof_table *table = writer->table;
    struct ids aliases = table->histogram ? groups_get(&table->symbols, id) : (struct ids){0};
    scratch->size = 0;
    append_name(writer, writer->routines[id].name, scratch);
    for (size_t i = 0; i < aliases.count; i++) {
        const char *alias = table->aliases.items[aliases.items[i]].symbol->name;
        if (strcmp(alias, writer->routines[id].name) != 0) {
            buffer_puts(scratch, ", ");
            append_name(writer, alias, scratch);
        }
    }
    return string_pool_add(&writer->strings, text_of(buffer_string(scratch)));
}

/* Rows start in the order of module and address, and ties stay so. */
static int row_order(const void *context, uint32_t a, uint32_t b)
{
    const struct prof_writer *writer = context;
    switch (writer->settings->order) {
    case 't':
        return COMPARE(writer->routines[b].ticks, writer->routines[a].ticks);
    case 'c':
        return COMPARE(writer->routines[b].calls, writer->routines[a].calls);
    case 'n':
        return strcmp(writer->names[a], writer->names[b]);
    default:
        return 0;
    }
}

static void choose_rows(struct prof_writer *writer)
{
    size_t count = writer->table->image.graph.routines.count;
    AUTO(buffer_deinit) struct buffer scratch = {0};
    writer->names = allocate(count, sizeof *writer->names);
    for (uint32_t id = 0; id < count; id++) {
        if (writer->settings->unused || is_used(&writer->routines[id])) {
            array_push(&writer->rows, id);
            writer->names[id] = name_row(writer, id, &scratch);
        }
    }
    sort_ids(writer->rows.items, writer->rows.count, row_order, writer);
    writer->shares_name = solaris_shared_names(&writer->table->image, IDS_OF(&writer->rows));
}

static int address_width(const struct prof_writer *writer)
{
    if (!writer->settings->radix)
        return 0;
    return writer->table->histogram ? 8 : 16;
}

/* The old layout shows only as many decimals as the number of calls makes meaningful. */
static void write_calls(const struct prof_writer *writer, const struct routine *routine)
{
    enum { MOST_DECIMALS = 4, COLUMNS_WIDTH = 22 };
    double milliseconds =
        routine->calls ? routine->ticks / writer->rate * 1000 / (double)routine->calls : 0;
    int decimals = 0;
    for (uint64_t rest = routine->calls; rest >= 10 && decimals < MOST_DECIMALS; rest /= 10)
        decimals++;
    if (!writer->table->histogram)
        buffer_printf(writer->out, "%8" PRIu64 "%12.4f  ", routine->calls, milliseconds);
    else if (routine->calls)
        buffer_printf(writer->out, "%8" PRIu64 "%#*.*f%*s", routine->calls, 8 + decimals, decimals,
                      milliseconds, 6 - decimals, "");
    else
        buffer_repeat(writer->out, ' ', COLUMNS_WIDTH);
}

static void write_rows(const struct prof_writer *writer)
{
    const struct prof_settings *settings = writer->settings;
    struct buffer *out = writer->out;
    bool marks_modules = settings->summary && !writer->table->histogram;
    double cumulative = 0;
    uint32_t module = NO_ID;
    array_each (id, &writer->rows) {
        const struct routine *routine = &writer->routines[*id];
        double seconds = routine->ticks / writer->rate;
        cumulative += seconds;
        if (marks_modules && settings->order == 'a' && routine->module != module)
            buffer_putc(out, '\n');
        module = routine->module;
        if (settings->radix)
            buffer_printf(out, settings->radix == 'x' ? "%*" PRIx64 " " : "%*" PRIo64 " ",
                          address_width(writer), routine->start);
        double total = writer->table->ticks;
        buffer_fixed(out, total > 0 ? routine->ticks / total * 100 : 0, 6, 1);
        buffer_fixed(out, seconds, 8, 2);
        buffer_fixed(out, cumulative, 8, 2);
        write_calls(writer, routine);
        if (marks_modules && writer->shares_name[*id])
            buffer_printf(out, "%" PRIu32 ":", module + 1);
        escape_plain(out, writer->names[*id]);
        buffer_putc(out, '\n');
    }
}

static size_t count_unused(const struct prof_table *table)
{
    size_t count = 0;
    array_each (routine, &table->image.graph.routines)
        count += !is_used(routine);
    return count;
}

static void write_summary(const struct prof_writer *writer)
{
    const struct prof_table *table = writer->table;
    const struct {
        const char *title;
        double value;
    } lines[] = {
        {"Total Object Modules", (double)table->image.modules.count},
        {"Qualified Symbols", (double)writer->rows.count},
        {"Symbols with zero usage", (double)count_unused(table)},
        {"Total pc-hits", table->ticks},
        {"Accounted pc-hits", table->accounted_ticks},
        {"Missed pc-hits", table->ticks - table->accounted_ticks},
    };
    struct buffer *out = writer->out;
    int indent = 3 + address_width(writer);
    buffer_puts(out, "\n\n");
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        buffer_printf(out, "%*s%-25s%7.0f\n", indent, "", lines[i].title, lines[i].value);
    buffer_printf(out, "\n%*sModule info\n", indent, "");
    for (size_t i = 0; i < table->image.modules.count; i++) {
        buffer_printf(out, "%*s%zu: `", indent + 3, "", i + 1);
        escape_plain(out, table->image.modules.items[i].path);
        buffer_puts(out, "'\n");
    }
}

void report_prof(const struct prof_table *table, const struct prof_settings *settings, double rate,
                 struct buffer *out)
{
    struct prof_writer writer = {table, settings, table->image.graph.routines.items, rate, out};
    choose_rows(&writer);
    if (!settings->no_heading) {
        if (settings->radix)
            buffer_printf(out, "%*s ", address_width(&writer), "Address");
        buffer_puts(out, " %Time Seconds Cumsecs  #Calls   msec/call  Name\n");
    }
    write_rows(&writer);
    if (settings->summary && !table->histogram)
        write_summary(&writer);
    free(writer.rows.items);
    free(writer.names);
    free(writer.shares_name);
    string_pool_deinit(&writer.strings);
}

void report_old_prof_summary(const struct prof_table *table, struct buffer *out)
{
    enum { FIRST_NUMBER_WIDTH = 5 };
    const struct solaris_image *image = &table->image;
    /* The reader of mon.out leaves "10/600 call counts used" as a comment. */
    array_each (comment, &image->profile->comments) {
        buffer_repeat(out, ' ', FIRST_NUMBER_WIDTH - (ptrdiff_t)strcspn(*comment, "/"));
        escape_plain(out, *comment);
        buffer_putc(out, '\n');
    }
    buffer_printf(out, "%*zu/%zu symbols qualified", FIRST_NUMBER_WIDTH, table->aliases.count,
                  binary_with_symbols(image->modules.items[0].binary)->symbol_entries);
    if (count_unused(table))
        buffer_printf(out, ", %zu had zero time and zero call-counts", count_unused(table));
    buffer_printf(out, "\n%#" PRIx32 " scale factor\n", table->scale);
}
