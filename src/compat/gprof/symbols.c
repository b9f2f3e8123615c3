#include "compat/gprof/symbols.h"

#include "base/lines.h"

struct symbol_collector {
    struct gprof_symbols *symbols;
    struct routine_graph *graph;
    const struct binary *binary;
    uint64_t text_start, text_end;
    bool *is_listed; /* by file id */
};

/* At one address: not static, then a function, then the fewest leading underscores. */
static uint8_t rank_of(const struct routine *routine)
{
    size_t underscores = MIN(routine->had_underscore + strspn(routine->name, "_"), 2);
    return (uint8_t)(6 * routine->is_static + 3 * !routine->is_function + underscores);
}

static void add_routine(struct symbol_collector *collector, struct routine routine)
{
    routine.rank = rank_of(&routine);
    array_push(&collector->graph->routines, routine);
}

/*
 * gprof takes a dot or a dollar in a local name for the sign of a label, and so loses compiler
 * clones and Rust functions to their neighbours. A symbol typed as a function is no label.
 */
static bool counts(const struct symbol *symbol, const struct gprof_symbol_options *options)
{
    if (symbol->type == SYMBOL_INDIRECT)
        return false;
    if (symbol->binding == BINDING_WEAK)
        return symbol->type != SYMBOL_DATA;
    if (symbol->binding == BINDING_GLOBAL || !symbol->in_code)
        return symbol->in_code;
    if (options->no_statics || symbol->type == SYMBOL_FUNCTION)
        return !options->no_statics;
    return !options->only_functions && !strpbrk(symbol->name, "$.") &&
           !starts_with(symbol->name, "__gnu_compiled") &&
           !starts_with(symbol->name, "___gnu_compiled");
}

static void add_table_symbols(struct symbol_collector *collector,
                              const struct gprof_symbol_options *options)
{
    const struct binary *table = binary_with_symbols(collector->binary);
    bool types_are_reliable = table->kind == BINARY_ELF;
    array_reserve(&collector->graph->routines, table->symbols.count);
    array_each (symbol, &table->symbols)
        if (!table->stripped && counts(symbol, options))
            add_routine(collector,
                        (struct routine){.name = symbol->name,
                                         .start = symbol->address,
                                         .had_underscore = symbol->had_underscore,
                                         .is_static = symbol->binding == BINDING_LOCAL,
                                         .is_function = !types_are_reliable ||
                                                        symbol->type == SYMBOL_FUNCTION});
}

/* The lines of nm's output or /proc/kallsyms that name code. */
static void add_listed_symbols(struct symbol_collector *collector, struct text listed)
{
    for (struct lines lines = lines_of(listed); lines_next(&lines);) {
        uint64_t address;
        if (!text_take_hex(&lines.line, &address))
            continue;
        struct text type = text_take_word(&lines.line);
        struct text name = text_take_word(&lines.line);
        if (!name.length || !(text_is(type, "t") || text_is(type, "T")))
            continue;
        const char *copy = arena_copy(&collector->symbols->names, name.data, name.length);
        add_routine(collector,
                    (struct routine){.name = copy, .start = address, .is_function = true});
    }
}

static bool has_ticks(const struct profile *profile, const struct section *section)
{
    array_each (histogram, &profile->histograms) {
        array_each (bin, &histogram->bins) {
            uint64_t address = histogram_bin_start(histogram, bin->index);
            if (address >= section->address + section->size)
                break;
            if (address >= section->address)
                return true;
        }
    }
    return false;
}

static void add_stubs(struct symbol_collector *collector, const struct section *section)
{
    struct function_table *functions = &collector->symbols->functions;
    if (!functions->extents.items)
        function_table_init(functions, collector->binary);
    for (size_t i = function_table_seek(functions, section->address); i < functions->extents.count;
         i++) {
        const struct extent *stub = &functions->extents.items[i];
        if (stub->start - section->address >= section->size)
            break;
        if (stub->symbol)
            add_routine(collector, (struct routine){.name = stub->symbol->name,
                                                    .start = stub->start,
                                                    .is_function = true});
    }
    add_routine(collector, (struct routine){.name = section->name, .start = section->address});
}

/* The stubs that lead into libraries have no symbols, so gprof charges them to _init. */
static void add_sampled_stubs(struct symbol_collector *collector, const struct profile *profile)
{
    enum { MAX_STUB_SECTIONS = 4 };
    size_t seen = 0;
    array_each (section, &collector->binary->sections)
        if (section->executable && starts_with(section->name, ".plt") &&
            seen++ < MAX_STUB_SECTIONS && has_ticks(profile, section))
            add_stubs(collector, section);
}

static void set_position(struct symbol_collector *collector, struct routine *routine,
                         const struct line_extent *range)
{
    routine->file = line_table_file(&collector->symbols->lines, range);
    routine->line = range->line;
    if (!collector->is_listed[range->file])
        array_push(&collector->symbols->files, routine->file);
    collector->is_listed[range->file] = true;
}

static bool needs_positions(const struct routine_graph *graph, enum positions_wanted wanted)
{
    array_each (routine, &graph->routines)
        if (wanted == POSITIONS_ALL || (wanted == POSITIONS_OF_STATICS && routine->is_static))
            return true;
    return false;
}

static void add_positions(struct symbol_collector *collector, bool by_line)
{
    struct line_table *lines = &collector->symbols->lines;
    line_table_read(lines, collector->binary, by_line);
    collector->is_listed = allocate_zeroed(lines->files.strings.count, sizeof(bool));
    array_each (routine, &collector->graph->routines) {
        const struct line_extent *range = line_table_find(lines, routine->start);
        if (range)
            set_position(collector, routine, range);
    }
}

/* A line is named after the innermost inlined function. DWARF leaves some C++ names unmangled. */
static const char *name_of_line(const struct source_frames *frames, size_t position,
                                const struct routine *function)
{
    struct source_range levels = frames->of_address[position];
    const struct source_frame *frame = levels.count ? &frames->frames.items[levels.first] : NULL;
    if (!frame || !frame->name || frame->is_spelled_out ||
        (starts_with(function->name, "_Z") && !starts_with(frame->name, "_Z")))
        return function->name;
    return frame->name;
}

/* Adds a routine wherever the line, the file or the function's name changes. */
static void add_lines(struct symbol_collector *collector)
{
    struct gprof_symbols *symbols = collector->symbols;
    struct routine_graph *graph = collector->graph;
    AUTO_FREE u64_array starts = {0};
    array_each (range, &symbols->lines.ranges)
        array_push(&starts, range->start);
    dwarf_resolve(collector->binary, starts.items, starts.count, &symbols->frames);

    /* gprof loses a last symbol that covers nothing, usually data_start, and numbers the rest. */
    if (symbols->range.count > 1 && array_last(&graph->routines).start >= collector->text_end)
        graph->routines.count = --symbols->range.count;

    struct routine previous = {.name = ""};
    for (size_t i = 0; i < starts.count; i++) {
        const struct line_extent *range = &symbols->lines.ranges.items[i];
        uint32_t id = routine_at(graph, symbols->range, range->start);
        if (id == NO_ID || range->start < collector->text_start)
            continue;
        const struct routine *function = &graph->routines.items[id];
        struct routine line = {.name = name_of_line(&symbols->frames, i, function),
                               .start = range->start};
        set_position(collector, &line, range);
        bool same_name = strcmp(line.name, previous.name) == 0;
        if (same_name && line.line == previous.line && line.file == previous.file)
            continue;
        line.is_static = same_name ? previous.is_static : function->is_static;
        previous = line;
        if (line.start != function->start)
            add_routine(collector, line);
    }
    graph->starts.count = 0;
    symbols->range = routines_settle(graph, collector->text_end);
}

/* The last symbol ends with .text, or, in a program that has none, with all code. */
static void find_text(struct symbol_collector *collector)
{
    array_each (section, &collector->binary->sections) {
        if (strcmp(section->name, ".text") == 0) {
            collector->text_start = section->address;
            collector->text_end = section->address + section->size;
            return;
        }
        if (section->executable)
            collector->text_end = MAX(collector->text_end, section->address + section->size);
    }
}

struct error *gprof_symbols_add(struct gprof_symbols *symbols, struct routine_graph *graph,
                                const struct profile *profile, const struct binary *program,
                                const struct gprof_symbol_options *options)
{
    struct symbol_collector collector = {symbols, graph, program};
    find_text(&collector);
    if (options->listed.data)
        add_listed_symbols(&collector, options->listed);
    else
        add_table_symbols(&collector, options);
    if (!graph->routines.count && options->listed.data)
        return error_create("the symbol list has no line of the form `ADDRESS T NAME`");
    if (!graph->routines.count)
        return error_create("%s: the program has no symbols; give a copy that is not stripped",
                            program->path);

    add_sampled_stubs(&collector, profile);
    bool has_positions =
        !options->listed.data &&
        needs_positions(graph, options->by_line ? POSITIONS_ALL : options->positions);
    if (has_positions)
        add_positions(&collector, options->by_line);
    symbols->range = routines_settle(graph, collector.text_end);
    if (has_positions && options->by_line)
        add_lines(&collector);
    array_each (routine, &graph->routines)
        routine->is_line = options->by_line && !routine->is_function;
    free(collector.is_listed);
    return NULL;
}

void gprof_symbols_deinit(struct gprof_symbols *symbols)
{
    free(symbols->files.items);
    function_table_deinit(&symbols->functions);
    line_table_deinit(&symbols->lines);
    source_frames_deinit(&symbols->frames);
    arena_deinit(&symbols->names);
}
