#include "compat/solaris/gprof_report.h"

#include <inttypes.h>

#include "base/escape.h"
#include "compat/routines/tables.h"
#include "symbols/name/demangle.h"

static const char graph_explanation[] =
    "\nHow to read the call graph\n\n"
    "Each entry is about the function on the line that starts with a number. Its\n"
    "callers (parents) are above that line and its callees (children) below.\n\n"
    "  index        the entry's number; (7) in place of [7] means it is not printed\n"
    "  %time        the share of all time spent in the function and below it\n"
    "  self         seconds in the function itself\n"
    "  descendents  seconds in what it calls\n"
    "  called+self  calls from other functions, plus calls from itself\n\n"
    "On a parent's or child's line, called/total is the calls along that arc out of\n"
    "all calls to the callee, and the times are that share of the callee's. They are\n"
    "estimates: they assume that every call of a function costs the same.\n\n"
    "Functions that call each other form a cycle, which has an entry of its own. No\n"
    "time is passed within it. <spontaneous> means that no caller was recorded, and\n"
    "<external> stands for callers outside the profiled code.\n";

static const char flat_explanation[] =
    "\nHow to read the flat profile\n\n"
    "  % time              the function's own share of all time\n"
    "  cumulative seconds  the self seconds of this row and those above it\n"
    "  self seconds        time in the function itself, which sorts the rows\n"
    "  calls               calls from other functions; blank if none was counted\n"
    "  self ms/call        milliseconds per call in the function itself\n"
    "  total ms/call       the same with its callees, as the call graph estimates it\n"
    "  name                followed by its entry's number in the call graph\n\n";

static const char graph_heading[] =
    "                                  called/total       parents \n"
    "index  %time    self descendents  called+self    name    \tindex\n"
    "                                  called/total       children\n\n";

static const char flat_heading[] =
    "   %  cumulative    self              self    total          \n"
    " time   seconds   seconds    calls  ms/call  ms/call name    \n";

struct context {
    const struct solaris_graph *graph;
    const struct solaris_gprof_settings *settings;
    double rate;
};

static const struct routine *routine_of(const struct context *context, uint32_t id)
{
    return &context->graph->image.graph.routines.items[id];
}

/* NULL unless names are demangled and this one is mangled. The caller frees it. */
static char *source_name_of(const struct context *context, uint32_t id)
{
    if (!context->settings->demangles)
        return NULL;
    AUTO(buffer_deinit) struct buffer name = {0};
    demangle(routine_of(context, id)->name, &name);
    return strcmp(buffer_string(&name), routine_of(context, id)->name) != 0 ? buffer_release(&name)
                                                                            : NULL;
}

static void write_name(void *context, uint32_t id, struct buffer *out)
{
    AUTO_FREE char *name = source_name_of(context, id);
    escape_plain(out, name ? name : routine_of(context, id)->name);
}

static void write_raw_name(const struct context *context, uint32_t id, int indent,
                           struct buffer *out)
{
    AUTO_FREE char *name = source_name_of(context, id);
    if (!name)
        return;
    buffer_printf(out, "\n%*s[", indent, "");
    escape_plain(out, routine_of(context, id)->name);
    buffer_putc(out, ']');
}

static void write_footnote(void *context, uint32_t id, struct buffer *out)
{
    enum { NAME_COLUMN = 54 };
    write_raw_name(context, id, NAME_COLUMN, out);
}

static void write_bin_width(const struct context *context, double ticks, struct buffer *out)
{
    uint64_t bytes = 2 * (uint64_t)bin_halfwords(&context->graph->histogram);
    buffer_putc(out, '\n');
    write_granularity(bytes, ticks, context->rate, "seconds", out);
}

static void write_index_name(struct context *context, uint32_t id, bool is_shared,
                             struct buffer *out)
{
    const struct routine *routine = routine_of(context, id);
    if (is_shared)
        buffer_printf(out, "%" PRIu32 ":", routine->module + 1);
    if (routine->name)
        write_name(context, id, out);
    else
        buffer_printf(out, "<cycle %" PRIu32 ">",
                      routine_cycle_number(&context->graph->image.graph, id));
}

/* Three columns of names cut to fit, or one of whole names if they are demangled. */
static void write_index(struct context *context, struct buffer *out)
{
    enum { NUMBER_WIDTH = 6, NAME_WIDTH = 19 };
    bool demangles = context->settings->demangles;
    AUTO_FREE id_array ids = {0};
    routines_in_index_order(&context->graph->image.graph, context->settings->unused, &ids);
    AUTO_FREE bool *shared = solaris_shared_names(&context->graph->image, IDS_OF(&ids));
    AUTO(buffer_deinit) struct buffer cell = {0};
    size_t rows = demangles ? ids.count : (ids.count + 2) / 3;
    buffer_puts(out, "\f\nIndex by function name\n\n");
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = row; i < ids.count; i += rows) {
            uint32_t id = ids.items[i];
            cell.size = 0;
            write_index_name(context, id, shared[id], &cell);
            struct text name = {cell.data, cell.size};
            if (!demangles)
                name = display_prefix(name, NAME_WIDTH);
            write_entry_number(routine_of(context, id), NUMBER_WIDTH, out);
            buffer_putc(out, ' ');
            buffer_add(out, name.data, name.length);
            if (!demangles)
                buffer_repeat(out, ' ', NAME_WIDTH - (ptrdiff_t)display_width(name));
            else if (routine_of(context, id)->name)
                write_raw_name(context, id, NUMBER_WIDTH + 1, out);
        }
        buffer_putc(out, '\n');
    }
}

static void write_modules(const struct solaris_image *image, struct buffer *out)
{
    buffer_puts(out, "\f\nObject modules\n\n");
    for (size_t i = 0; i < image->modules.count; i++) {
        buffer_printf(out, " %zu: ", i + 1);
        escape_plain(out, image->modules.items[i].path);
        buffer_putc(out, '\n');
    }
}

void report_solaris_gprof(const struct solaris_graph *graph,
                          const struct solaris_gprof_settings *settings, double rate,
                          struct buffer *out)
{
    static const struct gprof_layout layout = {
        .traditional = true, .cycle_gap = '\t', .uncalled_padding = 26};
    const struct routine_graph *routines = &graph->image.graph;
    struct context context = {graph, settings, rate};
    struct gprof_tables tables = {.graph = routines,
                                  .layout = &layout,
                                  .rate = rate,
                                  .unused = settings->unused,
                                  .row_limit = settings->row_limit,
                                  .write_name = write_name,
                                  .write_footnote = write_footnote,
                                  .context = &context};
    if (!settings->brief)
        buffer_puts(out, graph_explanation);
    if (graph->is_versioned)
        buffer_printf(
            out, "\ngranularity: each pc-hit is considered 1 tick (@ %.3f seconds per tick)\n\n\n",
            1 / rate);
    else
        write_bin_width(&context, routines->graph_ticks, out);
    buffer_puts(out, graph_heading);
    write_graph_entries(&tables, out);

    buffer_puts(out, "\f\n");
    if (!settings->brief)
        buffer_puts(out, flat_explanation);
    if (!graph->is_versioned)
        write_bin_width(&context, routines->total_ticks, out);
    buffer_puts(out, flat_heading);
    write_flat_rows(&tables, 1000, out);
    write_index(&context, out);
    write_modules(&graph->image, out);
}
