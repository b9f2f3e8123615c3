#include "compat/gprof/analysis.h"

#include "compat/gprof/symspec.h"
#include "compat/routines/static_calls.h"

enum { IS_CALLER = 1, IS_CALLEE = 2 };

struct arc_rule {
    uint8_t *ends; /* by routine */
    bool includes;
};

struct analyzer {
    struct gprof_analysis *analysis;
    struct routine_graph *graph;
    const struct profile *profile;
    struct warnings *warnings;
    ARRAY(struct arc_rule) arc_rules;
};

static void analyzer_deinit(struct analyzer *analyzer)
{
    array_each (rule, &analyzer->arc_rules)
        free(rule->ends);
    free(analyzer->arc_rules.items);
}

static bool find_routines(struct analyzer *analyzer, struct text written, id_array *matches)
{
    struct symspec spec = symspec_parse(written);
    symspec_find(&spec, analyzer->graph, matches);
    bool lacks_lines = symspec_needs_lines(&spec) && !analyzer->analysis->symbols.files.count;
    if (!matches->count)
        warnings_note(analyzer->warnings, "'%.*s' matches no function, so it is ignored%s",
                      TEXT_ARGS(written),
                      lacks_lines ? "; files and lines need an ELF program built with -g" : "");
    return matches->count > 0;
}

static void add_arc_rule(struct analyzer *analyzer, struct text callers, struct text callees,
                         bool includes)
{
    AUTO_FREE id_array from = {0};
    AUTO_FREE id_array to = {0};
    bool has_callers = find_routines(analyzer, callers, &from);
    if (!find_routines(analyzer, callees, &to) || !has_callers)
        return;
    uint8_t *ends = allocate_zeroed(analyzer->graph->routines.count, 1);
    array_each (id, &from)
        ends[*id] |= IS_CALLER;
    array_each (id, &to)
        ends[*id] |= IS_CALLEE;
    array_push(&analyzer->arc_rules, (struct arc_rule){ends, includes});
}

static void apply_selection(struct analyzer *analyzer, const struct gprof_selection *selection)
{
    struct text second = text_of(selection->symspec);
    struct text first = text_take_until(&second, '/');
    AUTO_FREE id_array matches = {0};
    if (!(selection->lists & (SELECT_ARCS | EXCLUDED(SELECT_ARCS))))
        find_routines(analyzer, first, &matches);
    else if (strchr(selection->symspec, '/'))
        add_arc_rule(analyzer, first, second, selection->lists & SELECT_ARCS);
    else
        warnings_note(analyzer->warnings, "'%s' names no arc, so it is ignored; write FROM/TO",
                      selection->symspec);
    array_each (id, &matches)
        routine_select(analyzer->graph, *id, selection->lists);
}

static void exclude_profiler(struct routine_graph *graph)
{
    static const char *const names[] = {"_gprof_mcount",     "mcount",    "_mcount", "__mcount",
                                        "__mcount_internal", "__mcleanup"};
    for (uint32_t id = 0; id < graph->routines.count; id++) {
        const char *name = graph->routines.items[id].name;
        for (size_t i = 0; i < COUNT_OF(names) && (name[0] == '_' || name[0] == 'm'); i++)
            if (strcmp(name, names[i]) == 0)
                routine_select(graph, id, EXCLUDED(SELECT_FLAT | SELECT_GRAPH | SELECT_TIME));
    }
}

/* The first histogram sets the unit of the report; the others are converted to its rate. */
static struct error *add_histograms(struct analyzer *analyzer)
{
    enum { USUAL_RATE = 100, MAX_OVERLAP = 64 };
    struct gprof_analysis *analysis = analyzer->analysis;
    const struct histogram none = {.rate = USUAL_RATE};
    const struct profile *profile = analyzer->profile;
    const struct histogram *first = profile->histograms.count ? profile->histograms.items : &none;
    bool has_unit = first->dimension[0] && first->rate;
    analysis->rate = first->rate ? first->rate : 1;
    analysis->dimension = has_unit ? first->dimension : first->rate ? "seconds" : "samples";
    analysis->dimension_letter = has_unit ? first->dimension_letter : 's';
    analysis->bin_bytes = 2 * (uint64_t)bin_halfwords(first);

    analyzer->graph->rate = first->rate;
    size_t covered = 0;
    array_each (histogram, &profile->histograms) {
        if (strcmp(histogram->dimension, first->dimension) != 0 || !histogram->rate != !first->rate)
            return error_create("the histograms are in different units (%u per '%s' and %u per "
                                "'%s'), so they cannot be added",
                                first->rate, first->dimension, histogram->rate,
                                histogram->dimension);
        if (histogram->rate != first->rate)
            warnings_note(analyzer->warnings,
                          "the profiles were sampled at different rates (%u and %u Hz); each "
                          "sample is counted for the time it stands for",
                          first->rate, histogram->rate);
        covered += routines_add_histogram(analyzer->graph, analysis->symbols.range, histogram);
        if (covered > MAX_OVERLAP * analyzer->graph->routines.count)
            return error_create("histograms of different shapes overlap beyond the limit of %d "
                                "deep; are they all from this program?",
                                MAX_OVERLAP);
    }
    return NULL;
}

static bool keeps_arc(const struct analyzer *analyzer, uint32_t from, uint32_t to)
{
    bool keeps = true;
    array_each (rule, &analyzer->arc_rules) {
        bool matches = (rule->ends[from] & IS_CALLER) && (rule->ends[to] & IS_CALLEE);
        if (rule->includes && matches)
            return true;
        keeps &= !rule->includes && !matches;
    }
    return keeps;
}

/* For each location, its routine; for a callee, the function in which that label or line lies. */
static uint32_t *resolve_locations(const struct analyzer *analyzer)
{
    const struct routine_graph *graph = analyzer->graph;
    AUTO_FREE uint32_t *functions = allocate(graph->routines.count, sizeof *functions);
    for (uint32_t id = 0, latest = NO_ID; id < graph->routines.count; id++) {
        latest = graph->routines.items[id].is_function ? id : latest;
        functions[id] = latest;
    }
    uint32_t *routines = allocate(analyzer->profile->locations.count, sizeof *routines);
    for (size_t i = 0; i < analyzer->profile->locations.count; i++) {
        struct address address = analyzer->profile->locations.items[i].address;
        uint32_t id = routine_at(graph, analyzer->analysis->symbols.range, address.offset);
        routines[i] = id != NO_ID && address.role == ROLE_CALLEE ? functions[id] : id;
    }
    return routines;
}

static struct error *add_calls(struct analyzer *analyzer, const uint32_t *routines)
{
    const struct profile *profile = analyzer->profile;
    size_t kept = 0;
    size_t stray = 0;
    uint64_t total = 0;
    array_reserve(&analyzer->graph->calls, profile->arcs.count);
    bool *is_dropped = analyzer->analysis->is_arc_dropped =
        allocate_zeroed(profile->arcs.count, sizeof(bool));
    array_each (arc, &profile->arcs) {
        uint32_t from = arc->from == NO_ID ? NO_ID : routines[arc->from];
        uint32_t to = routines[arc->to];
        if (__builtin_add_overflow(total, arc->calls, &total))
            return error_create("the call counts overflow 64 bits when added");
        if (from == NO_ID || to == NO_ID)
            stray++;
        else if (keeps_arc(analyzer, from, to))
            routines_add_call(analyzer->graph, from, to, arc->calls);
        else
            is_dropped[arc - profile->arcs.items] = true;
        kept += !is_dropped[arc - profile->arcs.items];
    }
    if (stray)
        warnings_add(analyzer->warnings, WARN_UNMAPPED,
                     "%zu of %zu call arcs start or end outside every function and are left out; "
                     "is this the program that was profiled?",
                     stray, kept);
    return NULL;
}

static struct error *add_blocks(struct analyzer *analyzer, const uint32_t *routines)
{
    struct gprof_analysis *analysis = analyzer->analysis;
    AUTO(map_deinit) struct map positions = {0};
    array_each (block, &analyzer->profile->blocks) {
        uint64_t address = analyzer->profile->locations.items[block->location].address.offset;
        uint32_t *position = map_slot(&positions, address);
        if (*position == NO_ID) {
            *position = (uint32_t)analysis->blocks.count;
            array_push(&analysis->blocks,
                       (struct counted_block){routines[block->location], address});
        }
        uint64_t *count = &analysis->blocks.items[*position].count;
        if (__builtin_add_overflow(*count, block->count, count))
            return error_create("a basic-block count overflows 64 bits when added");
    }
    return NULL;
}

static struct error *add_counts(struct analyzer *analyzer, bool by_line)
{
    struct gprof_analysis *analysis = analyzer->analysis;
    AUTO_FREE uint32_t *routines = resolve_locations(analyzer);
    TRY(add_calls(analyzer, routines));
    if (by_line)
        TRY(add_blocks(analyzer, routines));
    else if (analyzer->profile->blocks.count)
        warnings_note(analyzer->warnings, "the basic-block counts are shown only with -l");
    groups_init_by(&analysis->blocks_of_routine, analyzer->graph->routines.count, &analysis->blocks,
                   routine);
    return NULL;
}

/* As in gprof, the report goes on without them where the code cannot be decoded. */
static void add_static_calls(struct analyzer *analyzer, const struct binary *binary)
{
    struct error *error =
        routines_add_static_calls(analyzer->graph, analyzer->analysis->symbols.range, binary);
    if (error)
        warnings_note(analyzer->warnings, "-c is ignored: %s", error->message);
    error_destroy(error);
}

struct error *gprof_analyze(struct gprof_analysis *analysis, const struct profile *profile,
                            const struct binary *program, const struct gprof_request *request,
                            struct warnings *warnings)
{
    AUTO(analyzer_deinit)
    struct analyzer analyzer = {analysis, &analysis->graph, profile, warnings};
    struct gprof_symbol_options options = request->symbols;
    /* Such a symspec may name a file or a line. */
    array_each (selection, &request->selections)
        if (strpbrk(selection->symspec, ".:0123456789"))
            options.positions = POSITIONS_ALL;
    TRY(gprof_symbols_add(&analysis->symbols, &analysis->graph, profile, program, &options));
    const struct gprof_symbols *symbols = &analysis->symbols;
    const char *fault = symbols->lines.fault ? symbols->lines.fault : symbols->frames.fault;
    if (fault)
        warnings_note(warnings, "%s: %s, so some lines and files may be missing", program->path,
                      fault);
    else if (options.by_line && !symbols->files.count)
        warnings_note(warnings,
                      "%s has no line numbers that hotarc reads, so functions are shown whole%s",
                      program->path, program->kind == BINARY_ELF ? "; build it with -g" : "");

    exclude_profiler(&analysis->graph);
    array_each (selection, &request->selections)
        apply_selection(&analyzer, selection);
    TRY(add_histograms(&analyzer));
    TRY(add_counts(&analyzer, options.by_line));

    if (request->static_calls)
        add_static_calls(&analyzer, program);

    return NULL;
}

void gprof_analysis_deinit(struct gprof_analysis *analysis)
{
    routine_graph_deinit(&analysis->graph);
    gprof_symbols_deinit(&analysis->symbols);
    groups_deinit(&analysis->blocks_of_routine);
    free(analysis->blocks.items);
    free(analysis->is_arc_dropped);
}
