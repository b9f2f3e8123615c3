#include "compat/gprof/report.h"

#include <demangle.h>
#include <inttypes.h>

#include "base/escape.h"
#include "base/files.h"
#include "compat/routines/tables.h"
#include "symbols/name/demangle.h"

void gprof_report_deinit(struct gprof_report *report)
{
    free(report->name_ids);
    string_pool_deinit(&report->names);
}

static const char *demangled_name(struct gprof_report *report, uint32_t id)
{
    const struct routine_graph *graph = &report->analysis->graph;
    const struct gprof_style *style = report->style;
    const char *name = graph->routines.items[id].name;
    if (style->mangled || style->traditional || (name[0] != '_' && !style->demangling_style))
        return name;
    if (!report->name_ids)
        report->name_ids = ids_create(graph->symbol_count);
    if (report->name_ids[id] == NO_ID) {
        AUTO(buffer_deinit) struct buffer text = {0};
        AUTO_FREE char *in_style =
            style->demangling_style
                ? cplus_demangle(name, DMGL_PARAMS | DMGL_ANSI | style->demangling_style)
                : NULL;
        if (style->demangling_style)
            buffer_puts(&text, in_style ? in_style : name);
        else
            demangle(name, &text);
        report->name_ids[id] = string_pool_id(&report->names, text_of(buffer_string(&text)));
    }
    return report->names.strings.items[report->name_ids[id]].data;
}

static void write_file(const struct gprof_style *style, const char *file, struct buffer *out)
{
    buffer_puts(out, " (");
    escape_plain(out, style->full_paths ? file : path_base(file));
}

static void write_name(void *context, uint32_t id, struct buffer *out)
{
    struct gprof_report *report = context;
    const struct gprof_style *style = report->style;
    const struct routine *routine = &report->analysis->graph.routines.items[id];
    escape_plain(out, demangled_name(report, id));
    if (!routine->file || !(style->by_line || style->inline_file_names))
        return;
    write_file(style, routine->file, out);
    if (style->by_line)
        buffer_printf(out, ":%u @ %" PRIx64 ")", routine->line, routine->start);
    else
        buffer_printf(out, ":%u)", routine->line);
}

static struct gprof_tables tables_of(struct gprof_report *report)
{
    static const struct gprof_layout layouts[] = {{false, ' ', 27}, {true, ' ', 27}};
    return (struct gprof_tables){.graph = &report->analysis->graph,
                                 .layout = &layouts[report->style->traditional],
                                 .rate = report->analysis->rate,
                                 .unused = report->style->unused,
                                 .write_name = write_name,
                                 .context = report};
}

struct prefix {
    char letter;
    double scale;
};

/* The prefix that suits the costliest call. With no time at all, gprof's is tera. */
static struct prefix per_call_prefix(const struct gprof_report *report)
{
    static const struct prefix prefixes[] = {{'T', 1e-12}, {'G', 1e-9}, {'M', 1e-6}, {'K', 1e-3},
                                             {' ', 1},     {'m', 1e3},  {'u', 1e6},  {'n', 1e9},
                                             {'p', 1e12},  {'f', 1e15}, {'a', 1e18}};
    if (report->style->traditional)
        return (struct prefix){'m', 1e3};
    const struct routine_graph *graph = &report->analysis->graph;
    double most = 0;
    for (size_t id = 0; id < graph->symbol_count; id++) {
        const struct routine *routine = &graph->routines.items[id];
        if (routine->calls)
            most = MAX(most, (routine->ticks + routine->child_ticks) / (double)routine->calls);
    }
    most /= report->analysis->rate;
    size_t i = 0;
    while (most > 0 && i + 1 < COUNT_OF(prefixes) && most * prefixes[i].scale < 1)
        i++;
    return prefixes[i];
}

static char *escaped(const char *text)
{
    struct buffer out = {0};
    escape_plain(&out, text);
    return buffer_release(&out);
}

static void write_flat_heading(const struct gprof_report *report, char prefix, struct buffer *out)
{
    const struct gprof_analysis *analysis = report->analysis;
    double total = analysis->graph.total_ticks;
    AUTO_FREE char *dimension = escaped(analysis->dimension);
    if (!report->style->traditional) {
        buffer_printf(out, "Flat profile:\n\nEach sample counts as %g %s.\n", 1 / analysis->rate,
                      dimension);
    } else if (total > 0) {
        buffer_putc(out, '\n');
        write_granularity(analysis->bin_bytes, total, analysis->rate, dimension, out);
    } else {
        buffer_printf(out, "\ngranularity: each sample hit covers %" PRIu64 " byte(s)",
                      analysis->bin_bytes);
    }
    if (total <= 0)
        buffer_puts(out, " no time accumulated\n\n");

    char letter = analysis->dimension_letter;
    char per_call[] = {prefix, letter >= ' ' && letter <= '~' ? letter : '?', '\0'};
    buffer_printf(out,
                  "  %%   cumulative   self              self     total           \n"
                  " time %9.9s  %8.8s    calls  %s/call  %s/call  name    \n",
                  dimension, dimension, per_call, per_call);
}

void write_gprof_flat(struct gprof_report *report, struct buffer *out)
{
    struct prefix prefix = per_call_prefix(report);
    struct gprof_tables tables = tables_of(report);
    write_flat_heading(report, prefix.letter, out);
    write_flat_rows(&tables, prefix.scale, out);
    if (!report->style->brief)
        buffer_puts(out, gprof_flat_explanation);
}

void write_gprof_graph(struct gprof_report *report, struct buffer *out)
{
    const struct gprof_analysis *analysis = report->analysis;
    const struct gprof_style *style = report->style;
    if (!style->traditional)
        buffer_puts(out, style->brief ? "\t\t\tCall graph\n\n"
                                      : "\t\t     Call graph (explanation follows)\n\n");
    buffer_putc(out, '\n');
    AUTO_FREE char *dimension = escaped(analysis->dimension);
    write_granularity(analysis->bin_bytes, analysis->graph.graph_ticks, analysis->rate, dimension,
                      out);
    if (style->traditional)
        buffer_puts(out, "                                  called/total       parents \n"
                         "index  %time    self descendants  called+self    name    \tindex\n"
                         "                                  called/total       children\n\n");
    else
        buffer_puts(out, "index % time    self  children    called     name\n");
    struct gprof_tables tables = tables_of(report);
    write_graph_entries(&tables, out);
    if (!style->brief)
        buffer_puts(out, gprof_graph_explanation);
}

static void write_index_name(struct gprof_report *report, uint32_t id, struct buffer *out)
{
    const struct routine *routine = &report->analysis->graph.routines.items[id];
    const struct gprof_style *style = report->style;
    if (!routine->name) {
        buffer_printf(out, "<cycle %u>", routine_cycle_number(&report->analysis->graph, id));
    } else if (style->traditional) {
        escape_plain(out, routine->name);
    } else {
        write_name(report, id, out);
        if (routine->is_static && routine->file && !style->by_line) {
            write_file(style, routine->file, out);
            buffer_putc(out, ')');
        }
    }
}

void write_gprof_index(struct gprof_report *report, struct buffer *out)
{
    enum { COLUMNS = 3, NUMBER_END = 5 };
    const struct routine_graph *graph = &report->analysis->graph;
    AUTO_FREE id_array ids = {0};
    AUTO(buffer_deinit) struct buffer number = {0};
    AUTO(buffer_deinit) struct buffer name = {0};
    routines_in_index_order(graph, report->style->unused, &ids);
    buffer_puts(out, "Index by function name\n\n");
    size_t rows = (ids.count + COLUMNS - 1) / COLUMNS;
    for (size_t row = 0; row < rows; row++) {
        /* The spaces around a number are not counted, which is why gprof's columns drift. */
        size_t used = 0;
        for (size_t column = 0, i = row; i < ids.count; column++, i += rows) {
            number.size = name.size = 0;
            write_entry_number(&graph->routines.items[ids.items[i]], 0, &number);
            write_index_name(report, ids.items[i], &name);
            if (report->style->traditional) {
                buffer_printf(out, "%6.6s %-19.19s", buffer_string(&number), buffer_string(&name));
                continue;
            }
            size_t number_end = column * ((report->style->width - 1) / COLUMNS) + NUMBER_END;
            number_end = MAX(number_end, used + number.size);
            buffer_repeat(out, ' ', (ptrdiff_t)(number_end - used - number.size) + 1);
            buffer_add(out, number.data, number.size);
            buffer_putc(out, ' ');
            buffer_add(out, name.data, name.size);
            used = number_end + name.size;
        }
        buffer_putc(out, '\n');
    }
}
