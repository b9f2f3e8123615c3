#include "compat/gprof/counts.h"

#include <inttypes.h>

#include "base/containers/map.h"
#include "base/containers/sort.h"
#include "base/escape.h"

static int by_position(const struct routine *a, const struct routine *b)
{
    int order = a->file && b->file ? strcmp(a->file, b->file) : 0;
    if (!order && a->file && b->file)
        order = COMPARE(a->line, b->line);
    return order ? order : COMPARE(a->start, b->start);
}

/*
 * Symbols without a file make that order inconsistent, so the result depends on the algorithm. This
 * is the one that gprof gets from glibc: a merge sort whose first half is the smaller.
 */
/* NOLINTNEXTLINE(misc-no-recursion): at most 32 deep */
static void sort_by_position(const struct routine *routines, uint32_t *ids, size_t count,
                             uint32_t *scratch)
{
    size_t half = count / 2;
    if (!half)
        return;
    sort_by_position(routines, ids, half, scratch);
    sort_by_position(routines, ids + half, count - half, scratch);
    memcpy(scratch, ids, half * sizeof *ids);
    for (size_t at = 0, left = 0, right = half; left < half; at++) {
        bool take_left =
            right == count || by_position(&routines[scratch[left]], &routines[ids[right]]) <= 0;
        ids[at] = take_left ? scratch[left++] : ids[right++];
    }
}

static void write_count(const struct routine *routine, uint64_t address, uint64_t count,
                        struct buffer *out)
{
    escape_plain(out, routine->file ? routine->file : "<unknown>");
    buffer_printf(out, ":%u: (", routine->line);
    escape_plain(out, routine->name);
    buffer_printf(out, ":0x%" PRIx64 ") %" PRIu64 " executions\n", address, count);
}

void write_execution_counts(const struct gprof_analysis *analysis, bool unused, struct buffer *out)
{
    const struct routine_graph *graph = &analysis->graph;
    AUTO_FREE id_array ids = {0};
    for (uint32_t id = 0; id < graph->symbol_count; id++)
        if (routine_passes(graph, &graph->routines.items[id], SELECT_COUNTS))
            array_push(&ids, id);
    AUTO_FREE uint32_t *scratch = allocate(ids.count, sizeof *scratch);
    sort_by_position(graph->routines.items, ids.items, ids.count, scratch);
    array_each (id, &ids) {
        const struct routine *routine = &graph->routines.items[*id];
        if (routine->calls || unused)
            write_count(routine, routine->start, routine->calls, out);
        struct ids blocks = groups_get(&analysis->blocks_of_routine, *id);
        for (size_t i = 0; i < blocks.count; i++) {
            const struct counted_block *block = &analysis->blocks.items[blocks.items[i]];
            if (block->count || unused)
                write_count(routine, block->address, block->count, out);
        }
    }
}

void group_annotated_routines(const struct gprof_analysis *analysis, struct groups *of_file)
{
    const struct routine_graph *graph = &analysis->graph;
    const string_array *files = &analysis->symbols.files;
    AUTO(map_deinit) struct map positions = {0};
    for (uint32_t i = 0; i < files->count; i++)
        *map_slot(&positions, (uintptr_t)files->items[i]) = i;
    AUTO_FREE uint32_t *file_of = ids_create(graph->symbol_count);
    for (size_t id = 0; id < graph->symbol_count; id++)
        if (routine_passes(graph, &graph->routines.items[id], SELECT_SOURCE))
            file_of[id] = map_get(&positions, (uintptr_t)graph->routines.items[id].file);
    groups_init(of_file, files->count, file_of, sizeof *file_of, graph->symbol_count);
}

bool any_called(const struct gprof_analysis *analysis, struct ids routines)
{
    for (size_t i = 0; i < routines.count; i++)
        if (analysis->graph.routines.items[routines.items[i]].calls)
            return true;
    return false;
}

struct source_line {
    uint32_t number;
    uint32_t routine; /* the first on the line, which alone lends it its blocks */
    bool is_shared;
    uint64_t calls; /* of all on the line */
};

struct annotator {
    const struct gprof_analysis *analysis;
    const struct annotation_style *style;
    ARRAY(struct source_line) lines; /* those with code, in order */
    uint64_t current;                /* the count of the block that the text has reached */
    struct buffer margin;
    uint64_t executable, executed; /* lines written with code, and with a count */
};

static void collect_lines(struct annotator *annotator, struct ids ids)
{
    const struct routine *routines = annotator->analysis->graph.routines.items;
    AUTO_FREE struct keyed_id *order = allocate(ids.count, sizeof *order);
    for (size_t i = 0; i < ids.count; i++)
        order[i] = (struct keyed_id){routines[ids.items[i]].line, ids.items[i]};
    sort_keyed_ids(order, ids.count);
    for (size_t i = 0; i < ids.count; i++) {
        if (i && order[i].key == order[i - 1].key)
            array_last(&annotator->lines).is_shared = true;
        else
            array_push(&annotator->lines,
                       (struct source_line){(uint32_t)order[i].key, order[i].id});
        add_saturating(&array_last(&annotator->lines).calls, routines[order[i].id].calls);
    }
}

static void show_count(struct annotator *annotator, uint64_t count)
{
    if (annotator->margin.size)
        buffer_putc(&annotator->margin, ',');
    buffer_u64(&annotator->margin, count, 0);
    annotator->current = count;
}

/* Leaves a line's counts in `margin`, and returns their sum. */
static uint64_t describe_line(struct annotator *annotator, const struct source_line *line)
{
    const struct gprof_analysis *analysis = annotator->analysis;
    const struct routine *routine = &analysis->graph.routines.items[line->routine];
    struct ids blocks = groups_get(&analysis->blocks_of_routine, line->routine);
    bool all_lines = annotator->style->all_lines;
    bool continues_block = !blocks.count || line->is_shared ||
                           analysis->blocks.items[blocks.items[0]].address > routine->start;
    uint64_t sum = 0;
    if (routine->is_function || (all_lines && continues_block)) {
        sum = routine->is_function ? line->calls : annotator->current;
        show_count(annotator, sum);
    }
    for (size_t i = 0; i < blocks.count; i++) {
        uint64_t count = analysis->blocks.items[blocks.items[i]].count;
        add_saturating(&sum, count);
        if (!all_lines || !annotator->margin.size || count != annotator->current)
            show_count(annotator, count);
    }
    return sum;
}

static void write_margin(struct annotator *annotator, const struct source_line *line,
                         struct buffer *out)
{
    enum { MARGIN_WIDTH = 16 };
    annotator->margin.size = 0;
    uint64_t sum = line ? describe_line(annotator, line) : 0;
    annotator->executable += line != NULL;
    annotator->executed += annotator->margin.size > 0;
    if (annotator->margin.size && sum < annotator->style->min_count) {
        annotator->margin.size = 0;
        buffer_puts(&annotator->margin, "#####");
    }
    if (annotator->margin.size)
        buffer_puts(&annotator->margin, " -> ");
    buffer_printf(out, "%*.*s", MARGIN_WIDTH, MARGIN_WIDTH, buffer_string(&annotator->margin));
}

/* A CR LF line end and a page break are part of the text, and harm no terminal. */
static void write_source_line(struct text line, struct buffer *out)
{
    size_t length = line.length;
    length -= length && line.data[length - 1] == '\n';
    length -= length && line.data[length - 1] == '\r';
    length -= length && line.data[length - 1] == '\f';
    escape_source(out, (struct text){line.data, length});
    buffer_add(out, line.data + length, line.length - length);
}

static void write_top_lines(const struct annotator *annotator, struct buffer *out)
{
    uint64_t length = annotator->style->table_length;
    if (!length)
        return;
    buffer_printf(out, "\n\nTop %" PRIu64 " Lines:\n\n     Line      Count\n\n", length);
    size_t count = annotator->lines.count;
    AUTO_FREE struct keyed_id *order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] =
            (struct keyed_id){~annotator->lines.items[i].calls, annotator->lines.items[i].number};
    sort_keyed_ids(order, count);
    for (size_t i = 0; i < MIN(count, length) && ~order[i].key; i++)
        buffer_printf(out, "%9u %10" PRIu64 "\n", order[i].id, ~order[i].key);
}

static void write_summary(const struct annotator *annotator, struct buffer *out)
{
    uint64_t calls = 0;
    array_each (line, &annotator->lines)
        add_saturating(&calls, line->calls);
    double lines = (double)annotator->executable;
    buffer_printf(out,
                  "\nExecution Summary:\n\n"
                  "%9" PRIu64 "   Executable lines in this file\n"
                  "%9" PRIu64 "   Lines executed\n"
                  "%9.2f   Percent of the file executed\n\n"
                  "%9" PRIu64 "   Total number of line executions\n"
                  "%9.2f   Average executions per line\n",
                  annotator->executable, annotator->executed,
                  lines > 0 ? 100 * (double)annotator->executed / lines : 100, calls,
                  lines > 0 ? (double)calls / lines : 0);
}

void write_annotated_source(const struct gprof_analysis *analysis, struct ids routines,
                            struct text source, const struct annotation_style *style,
                            struct buffer *out)
{
    struct annotator annotator = {analysis, style};
    collect_lines(&annotator, routines);
    size_t next = 0;
    for (uint32_t number = 1; source.length; number++) {
        bool has_code =
            next < annotator.lines.count && annotator.lines.items[next].number == number;
        write_margin(&annotator, has_code ? &annotator.lines.items[next++] : NULL, out);
        const char *start = source.data;
        text_take_until(&source, '\n');
        write_source_line(text_between(start, source.data), out);
    }
    write_top_lines(&annotator, out);
    write_summary(&annotator, out);
    free(annotator.lines.items);
    buffer_deinit(&annotator.margin);
}
