#include "analysis/code/line_costs.h"

#include "base/containers/sort.h"

/* How far past its last costly line a function's end is looked for. */
enum { MAX_TAIL_LINES = 400 };

struct line_collector {
    const struct profile *profile;
    ARRAY(struct line_cost) lines;
    struct line_cost wanted;
};

static bool is_wanted_line(const void *opaque, uint32_t id)
{
    const struct line_collector *table = opaque;
    const struct line_cost *line = &table->lines.items[id];
    return line->function == table->wanted.function && line->file == table->wanted.file &&
           line->line == table->wanted.line;
}

static int by_place(const void *opaque, uint32_t a, uint32_t b)
{
    const struct line_collector *table = opaque;
    const struct line_cost *left = &table->lines.items[a];
    const struct line_cost *right = &table->lines.items[b];
    if (left->function != right->function)
        return COMPARE(left->function, right->function);
    if (left->file == right->file)
        return COMPARE(left->line, right->line);
    const char *own = table->profile->functions.items[left->function].file;
    if (!left->file || !right->file)
        return left->file ? -1 : 1;
    if (left->file == own || right->file == own)
        return left->file == own ? -1 : 1;
    return strcmp(left->file, right->file);
}

static uint32_t *assign_lines(struct line_collector *table, const struct slice *slice,
                              const bool *wanted)
{
    const struct profile *profile = slice->profile;
    AUTO(index_deinit) struct index index = {0};
    uint32_t *line_of_frame = ids_create(profile->frames.count);
    array_reserve(&table->lines, 1);
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct frame *frame = &profile->frames.items[id];
        struct line_cost line = {view_function(slice->view, id), frame_file(profile, frame),
                                 frame->line};
        if (wanted && !wanted[line.function])
            continue;
        table->wanted = line;
        uint64_t hash =
            hash_add(hash_word((uintptr_t)line.file), map_pair(line.function, line.line));
        line_of_frame[id] = index_intern(&index, hash, is_wanted_line, table, table->lines.count);
        if (line_of_frame[id] == table->lines.count)
            array_push(&table->lines, line);
    }
    return line_of_frame;
}

void line_costs_init(struct line_costs *costs, const struct slice *slice, const bool *wanted)
{
    struct line_collector table = {.profile = slice->profile};
    AUTO_FREE uint32_t *line_of_frame = assign_lines(&table, slice, wanted);
    AUTO_FREE struct site_cost *sites = site_costs(slice, line_of_frame, table.lines.count);
    AUTO_FREE id_array costly = {0};
    for (uint32_t id = 0; id < table.lines.count; id++) {
        table.lines.items[id].cost = sites[id];
        if (site_has_cost(&sites[id]))
            array_push(&costly, id);
    }
    sort_ids(costly.items, costly.count, by_place, &table);

    *costs = (struct line_costs){0};
    array_reserve(&costs->lines, costly.count);
    array_each (id, &costly)
        array_push(&costs->lines, table.lines.items[*id]);
    groups_init_by(&costs->of_function, slice->profile->functions.count, &costs->lines, function);
    free(table.lines.items);
}

void line_costs_deinit(struct line_costs *costs)
{
    free(costs->lines.items);
    groups_deinit(&costs->of_function);
    *costs = (struct line_costs){0};
}

struct line_span line_costs_of(const struct line_costs *costs, uint32_t function)
{
    struct ids rows = groups_get(&costs->of_function, function);
    return (struct line_span){costs->lines.items + (rows.count ? rows.items[0] : 0), rows.count};
}

struct line_span line_span_take_file(struct line_span *rest)
{
    struct line_span taken = {rest->items, 1};
    while (taken.count < rest->count && taken.items[taken.count].file == taken.items[0].file)
        taken.count++;
    *rest = (struct line_span){rest->items + taken.count, rest->count - taken.count};
    return taken;
}

static size_t indentation(struct text line)
{
    struct text rest = line;
    text_skip_blanks(&rest);
    return line.length - rest.length;
}

/* The first closing brace from `from` on that is indented no deeper than the heading. */
static uint32_t closing_line(const struct source_file *source, uint32_t heading, uint32_t from)
{
    size_t depth = indentation(source_file_line(source, heading));
    for (uint32_t at = from; at <= source->lines.count && at - from < MAX_TAIL_LINES; at++) {
        struct text line = source_file_line(source, at);
        struct text code = text_trim(line);
        if (!code.length || indentation(line) > depth)
            continue;
        if (code.data[0] == '}')
            return at;
        bool is_whole_function = at == heading && text_ends_with(code, "}");
        bool may_be_inside =
            at == heading || strchr("{#", code.data[0]) || text_ends_with(code, ":");
        if (is_whole_function || !may_be_inside)
            break;
    }
    return from;
}

struct line_range line_range_of(const struct function *function, struct line_span lines,
                                const struct source_file *source)
{
    struct line_range range = {0};
    for (size_t i = 0; i < lines.count; i++) {
        range.first = range.first ? range.first : lines.items[i].line;
        range.last = lines.items[i].line;
    }
    if (range.first && lines.items[0].file == function->file && function->start_line &&
        function->start_line <= range.last) {
        range.first = MIN(range.first, function->start_line);
        range.last = closing_line(source, function->start_line, range.last);
    }
    return range;
}
