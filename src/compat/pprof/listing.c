#include "compat/pprof/listing.h"

#include "analysis/code/line_costs.h"
#include "base/containers/sort.h"
#include "base/escape.h"
#include "base/pattern.h"

enum { CONTEXT_LINES = 5 };

struct error *pprof_listing_init(struct pprof_listing *listing, const struct pprof_report *report)
{
    const struct profile *profile = report->selection->slice.profile;
    *listing = (struct pprof_listing){report, &report->selection->slice,
                                      allocate_zeroed(profile->functions.count, sizeof(bool))};
    source_files_init(&listing->sources, profile, report->bindings, report->source_maps);

    AUTO(pattern_release) struct pattern *pattern = NULL;
    TRY(pattern_create(report->pattern, "the pattern of functions to list", &pattern));
    for (size_t id = 0; id < profile->functions.count; id++)
        listing->wanted[id] = pattern_matches(pattern, profile->functions.items[id].name);
    return pattern_check(pattern);
}

void pprof_listing_deinit(struct pprof_listing *listing)
{
    free(listing->wanted);
    source_files_deinit(&listing->sources);
}

int pprof_compare_functions(const struct pprof_report *report, uint32_t a, uint32_t b)
{
    const struct pprof_names *names = &report->selection->names;
    const struct function *functions = names->profile->functions.items;
    int order = strcmp(names->short_names[a], names->short_names[b]);
    return order ? order : strcmp(functions[a].name, functions[b].name);
}

void pprof_note_no_match(const struct pprof_report *report)
{
    warnings_note(report->warnings,
                  "no sampled function matches '%s'; `hotarc list` also finds inlined ones",
                  report->pattern);
}

void pprof_write_routine(const struct pprof_report *report, uint32_t function, struct buffer *out)
{
    buffer_puts(out, "ROUTINE ====================== ");
    escape_plain(out, report->selection->names.short_names[function]);
}

void pprof_write_costs(const struct pprof_report *report, struct site_cost cost, struct buffer *out)
{
    buffer_printf(out, "%6s %6s ", pprof_cell(report, cost.self).text,
                  pprof_cell(report, cost.total).text);
}

const char *pprof_file_name(const char *recorded)
{
    static const char working_folder[] = "/proc/self/cwd/";
    return starts_with(recorded, working_folder) ? recorded + strlen(working_folder) : recorded;
}

/* A function's code starts at its opening brace, which may be some lines below its name. */
static uint32_t opening_line(const struct source_file *source, uint32_t heading,
                             struct line_span lines)
{
    enum { LONGEST_HEADING = 20 };
    uint32_t first_costly = lines.items[lines.items[0].line ? 0 : 1].line;
    for (uint32_t at = heading; at <= first_costly && at - heading < LONGEST_HEADING; at++)
        if (at == first_costly || text_find(source_file_line(source, at), "{"))
            return at;
    return heading;
}

static void write_lines(const struct pprof_report *report, const struct source_file *source,
                        struct line_range range, struct line_span lines, struct buffer *out)
{
    const struct line_cost *next = lines.items;
    const struct line_cost *end = lines.items + lines.count;
    uint64_t last = MIN((uint64_t)range.last + CONTEXT_LINES, source->lines.count);
    for (uint32_t at = range.first - MIN(range.first - 1, CONTEXT_LINES); at <= last; at++) {
        while (next < end && next->line < at)
            next++;
        if (at == range.first)
            buffer_puts(out, "---\n");
        pprof_write_costs(report,
                          next < end && next->line == at ? next->cost : (struct site_cost){0}, out);
        buffer_printf(out, "%4u: ", at);
        escape_source(out, source_file_line(source, at));
        buffer_puts(out, at == range.last ? "\n---\n" : "\n");
    }
}

static void write_file_part(struct pprof_listing *listing, struct line_span lines,
                            struct site_cost total, struct buffer *out)
{
    const struct pprof_report *report = listing->report;
    const struct function *function =
        &listing->slice->profile->functions.items[lines.items->function];
    const char *file = lines.items->file;
    const struct source_file *source = source_files_get(&listing->sources, file);
    struct line_range range = line_range_of(function, lines, source);
    if (!file || !range.first) {
        warnings_note(report->warnings, "cannot list %s: it has no line information",
                      function->name);
        return;
    }
    if (!source->path || range.last > source->lines.count) {
        warnings_note(report->warnings, "cannot list %s: %s %s", function->name, file,
                      source->path ? "is shorter than when it was compiled" : source->problem);
        return;
    }
    range.first = opening_line(source, range.first, lines);
    pprof_write_routine(report, lines.items->function, out);
    buffer_puts(out, " in ");
    escape_plain(out, pprof_file_name(file));
    buffer_printf(out, "\n%6s %6s Total %s (flat / cumulative)\n",
                  pprof_quantity(report, total.self).text, pprof_quantity(report, total.total).text,
                  pprof_unit(report));
    write_lines(report, source, range, lines, out);
}

struct function_order {
    const struct pprof_report *report;
    const uint32_t *modules; /* by function */
};

static int by_module_and_name(const void *context, uint32_t a, uint32_t b)
{
    const struct function_order *order = context;
    int by_module = COMPARE(order->modules[a], order->modules[b]);
    return by_module ? by_module : pprof_compare_functions(order->report, a, b);
}

struct error *pprof_write_list(const struct pprof_report *report, struct buffer *out)
{
    AUTO(pprof_listing_deinit) struct pprof_listing listing;
    TRY(pprof_listing_init(&listing, report));
    const struct profile *profile = listing.slice->profile;
    AUTO_FREE uint32_t *function_of_frame = ids_create(profile->frames.count);
    AUTO_FREE uint32_t *modules = ids_create(profile->functions.count);
    for (size_t id = 0; id < profile->frames.count; id++) {
        const struct frame *frame = &profile->frames.items[id];
        function_of_frame[id] = frame->function;
        modules[frame->function] = profile->locations.items[frame->location].address.module;
    }
    AUTO_FREE struct site_cost *totals =
        site_costs(listing.slice, function_of_frame, profile->functions.count);
    AUTO_FREE id_array listed = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++)
        if (listing.wanted[id] && site_has_cost(&totals[id]))
            array_push(&listed, id);
    sort_ids(listed.items, listed.count, by_module_and_name,
             &(struct function_order){report, modules});
    if (!listed.count)
        pprof_note_no_match(report);

    AUTO(line_costs_deinit) struct line_costs costs;
    line_costs_init(&costs, listing.slice, listing.wanted);
    array_each (function, &listed)
        for (struct line_span rest = line_costs_of(&costs, *function); rest.count;)
            write_file_part(&listing, line_span_take_file(&rest), totals[*function], out);
    return NULL;
}
