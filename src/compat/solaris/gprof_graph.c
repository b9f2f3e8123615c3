#include "compat/solaris/gprof_graph.h"

#include <elf.h>
#include <inttypes.h>

#include "compat/routines/static_calls.h"

struct builder {
    struct solaris_graph *result;
    struct solaris_image *image;
    struct routine_graph *graph;
    const struct profile *minuend;
    uint64_t stray_calls;
    bool went_negative;
};

static void choose_names(struct builder *builder, const struct solaris_graph_options *options,
                         struct warnings *warnings)
{
    struct routine_graph *graph = builder->graph;
    size_t count = graph->routines.count;
    AUTO(string_pool_deinit) struct string_pool names = {0};
    AUTO_FREE uint32_t *name_of = allocate(count, sizeof *name_of);
    AUTO_FREE unsigned *lists = allocate_zeroed(count, sizeof *lists);
    for (size_t id = 0; id < count; id++) {
        const struct routine *routine = &graph->routines.items[id];
        name_of[id] = string_pool_id(&names, text_of(routine->name));
        if ((options->hides_locals && routine->is_static) || strcmp(routine->name, "mcount") == 0 ||
            strcmp(routine->name, "__mcleanup") == 0)
            lists[name_of[id]] = HIDDEN_AND_UNTIMED;
    }
    size_t known = names.strings.count;
    array_each (choice, &options->choices) {
        uint32_t name = string_pool_id(&names, text_of(choice->name));
        graph->lists_in_use |= choice->lists;
        if (name < known)
            lists[name] |= choice->lists;
        else
            warnings_note(warnings, "no function is named '%s'; names are exact and not demangled",
                          choice->name);
    }
    for (uint32_t id = 0; id < count; id++)
        routine_select(graph, id, lists[name_of[id]]);
}

/* The first file minus the others is twice the first minus all of them. */
static void add_samples(struct builder *builder)
{
    const struct samples *all = &builder->image->profile->samples;
    const struct samples *first = builder->minuend ? &builder->minuend->samples : all;
    double strays = 0;
    for (size_t row = 0; row < all->rows.count; row++) {
        uint32_t id = solaris_routine_at(builder->image, samples_stack(all, row).items[0], NULL);
        double own = row < first->rows.count ? samples_values(first, row)[0] : 0;
        double ticks = 2 * own - samples_values(all, row)[0];
        *(id == NO_ID ? &strays : &builder->graph->routines.items[id].ticks) += ticks;
    }
    builder->result->stray_ticks = (uint64_t)MAX(strays, 0);
    array_each (routine, &builder->graph->routines) {
        builder->went_negative |= routine->ticks < 0;
        routine->ticks = MAX(routine->ticks, 0);
        builder->graph->total_ticks += routine->ticks;
    }
}

static uint32_t bin_owner(const struct builder *builder, const struct bin *bin)
{
    return routine_at(builder->graph, builder->image->modules.items[0].routines,
                      histogram_bin_start(&builder->result->histogram, bin->index));
}

/*
 * Two runs hit different bins of a function by chance, so stopping each bin at zero would leave
 * time that is not there. What a bin lacks is taken from the function's other bins instead.
 */
static void subtract_bins(struct builder *builder, const struct histogram *first)
{
    struct bin *bins = builder->result->histogram.bins.items;
    size_t count = builder->result->histogram.bins.count;
    for (size_t start = 0, end = 0, next_own = 0; start < count; start = end) {
        uint32_t owner = bin_owner(builder, &bins[start]);
        uint64_t lacking = 0;
        for (; end < count && bin_owner(builder, &bins[end]) == owner; end++) {
            bool is_shared = next_own < first->bins.count &&
                             first->bins.items[next_own].index == bins[end].index;
            uint64_t own = is_shared ? first->bins.items[next_own++].ticks : 0;
            uint64_t others = bins[end].ticks - own;
            bins[end].ticks = own - MIN(own, others);
            lacking += others - MIN(own, others);
        }
        for (size_t i = start; i < end; i++) {
            uint64_t taken = MIN(lacking, bins[i].ticks);
            bins[i].ticks -= taken;
            lacking -= taken;
        }
        builder->went_negative |= lacking > 0;
    }
}

static void add_bins(struct builder *builder, const struct histogram *sum)
{
    struct histogram *histogram = &builder->result->histogram;
    *histogram = *sum;
    memset(&histogram->bins, 0, sizeof histogram->bins);
    histogram_add(histogram, sum);
    if (builder->minuend)
        subtract_bins(builder, builder->minuend->histograms.items);
    routines_add_histogram(builder->graph, builder->image->modules.items[0].routines, histogram);
}

static void add_calls(struct builder *builder)
{
    const struct profile *profile = builder->image->profile;
    struct routine_graph *graph = builder->graph;
    size_t added = (builder->minuend ? builder->minuend : profile)->arcs.count;
    AUTO(map_deinit) struct map positions = {0};
    for (size_t i = 0; i < profile->arcs.count; i++) {
        const struct arc *arc = &profile->arcs.items[i];
        uint32_t to = solaris_routine_at(builder->image, arc->to, NULL);
        uint32_t from =
            arc->from == NO_ID ? NO_ID : solaris_routine_at(builder->image, arc->from, NULL);
        from = from == NO_ID ? builder->image->external : from;
        if (to == NO_ID || from == NO_ID) {
            builder->stray_calls += arc->calls;
            continue;
        }
        uint32_t *position = map_slot(&positions, map_pair(from, to));
        if (*position == NO_ID) {
            *position = (uint32_t)graph->calls.count;
            routines_add_call(graph, from, to, 0);
        }
        uint64_t *count = &graph->calls.items[*position].count;
        builder->went_negative |= i >= added && arc->calls > *count;
        *count = i < added ? *count + arc->calls : *count - MIN(*count, arc->calls);
    }
    size_t kept = 0;
    array_each (call, &graph->calls)
        if (call->count)
            graph->calls.items[kept++] = *call;
    graph->calls.count = kept;
}

/* SPARC calls through a pointer with JMPL, leaving the return address in %o7. */
static bool calls_indirectly(const struct binary *program, const struct routine *routine)
{
    const uint32_t opcode_and_target = 0xfff80000;
    const uint32_t jmpl_to_o7 = 0x9fc00000;
    struct bytes code = binary_code(program, routine->start);
    code.size = MIN(code.size, routine->end - routine->start);
    for (struct cursor in = cursor_of(code, program->encoding); cursor_has(&in, 1, 4);)
        if ((cursor_u32(&in) & opcode_and_target) == jmpl_to_o7)
            return true;
    return false;
}

static void add_static_calls(struct builder *builder, struct warnings *warnings)
{
    const struct solaris_module *program = &builder->image->modules.items[0];
    struct error *error =
        routines_add_static_calls(builder->graph, program->routines, program->binary);
    if (error)
        warnings_note(warnings, "-c finds no direct calls: %s", error->message);
    error_destroy(error);
    uint16_t machine = program->binary->machine;
    if (machine != EM_SPARC && machine != EM_SPARC32PLUS && machine != EM_SPARCV9)
        return;
    for (uint32_t id = 0; id < program->routines.count; id++) {
        const struct routine *routine = &builder->graph->routines.items[id];
        if (!routine->has_no_rows && calls_indirectly(program->binary, routine))
            routines_add_call(builder->graph, id, builder->image->indirect, 0);
    }
}

void solaris_graph_init(struct solaris_graph *graph, const struct profile *profile,
                        const struct bindings *bindings,
                        const struct solaris_graph_options *options, struct warnings *warnings)
{
    static const struct routine_policy policy = {.hides_descendants = true,
                                                 .excludes_time_once = true};
    struct solaris_rules rules = {.takes_locals = !options->no_locals,
                                  .adds_markers = true,
                                  .marks_indirect = options->static_calls};
    *graph = (struct solaris_graph){.is_versioned = !profile->histograms.count};
    solaris_image_init(&graph->image, profile, bindings, rules);
    struct builder builder = {graph, &graph->image, &graph->image.graph, options->minuend};
    choose_names(&builder, options, warnings);
    if (graph->is_versioned)
        add_samples(&builder);
    else
        add_bins(&builder, profile->histograms.items);
    add_calls(&builder);
    if (options->static_calls)
        add_static_calls(&builder, warnings);
    routines_analyze(builder.graph, &policy);

    if (graph->stray_ticks || builder.stray_calls)
        warnings_note(warnings,
                      "%" PRIu64 " samples and %" PRIu64 " calls are in no function and are left "
                      "out of the totals",
                      graph->stray_ticks, builder.stray_calls);
    if (builder.went_negative)
        warnings_note(warnings,
                      "where the later profiles have more time or calls than the first, "
                      "the difference is shown as 0; `hotarc diff` shows both directions");
    if (!profile->arcs.count && !profile->samples.rows.count && builder.graph->total_ticks == 0)
        warnings_add(warnings, WARN_NO_SAMPLES, "%s holds no samples and no calls",
                     profile->origins.items[0].name);
}

void solaris_graph_deinit(struct solaris_graph *graph)
{
    solaris_image_deinit(&graph->image);
    free(graph->histogram.bins.items);
}
