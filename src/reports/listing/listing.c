#include "reports/listing/listing.h"

#include <math.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "reports/matching.h"
#include "reports/short_names.h"

enum { BAR_WIDTH = 6, TAB_WIDTH = 8, LONGEST_TITLE = 60 };

static struct error *find_matches(struct listing *listing)
{
    const struct report_options *options = listing->report->options;
    graph_sort(listing->graph, options->sort, &listing->matches);
    TRY(keep_matching_nodes(listing->slice, options->pattern, &listing->matches));
    return listing->matches.count
               ? NULL
               : error_create("no function with a cost matches '%s'; `top` lists them",
                              options->pattern);
}

static struct error *begin(struct listing *listing, const struct report *report,
                           const struct graph *graph, struct buffer *out)
{
    *listing = (struct listing){report, out, report->slice, .graph = graph};
    TRY(source_maps_check(&report->options->source_maps));
    source_files_init(&listing->sources, report->slice->profile, report->bindings,
                      &report->options->source_maps);
    return NULL;
}

struct error *listing_init_for(struct listing *listing, const struct report *report,
                               const struct graph *graph, uint32_t node, struct buffer *out)
{
    TRY(begin(listing, report, graph, out));
    array_push(&listing->matches, node);
    return NULL;
}

struct error *listing_init(struct listing *listing, const struct report *report, struct buffer *out)
{
    TRY(begin(listing, report, &listing->own_graph, out));
    if (report->slice->nodes->granularity != BY_FUNCTION) {
        struct view_options by_function = report->slice->view->options;
        by_function.granularity = BY_FUNCTION;
        TRY(view_init(&listing->own_view, report->slice->profile, &by_function));
        slice_init(&listing->own_slice, &listing->own_view, report->slice->options);
        listing->slice = &listing->own_slice;
    }
    graph_init(&listing->own_graph, listing->slice, GRAPH_NODES);
    return find_matches(listing);
}

void listing_deinit(struct listing *listing)
{
    source_files_deinit(&listing->sources);
    free(listing->matches.items);
    graph_deinit(&listing->own_graph);
    slice_deinit(&listing->own_slice);
    view_deinit(&listing->own_view);
}

static int margin_width(const struct listing *listing)
{
    return 2 * listing->value_width + listing->calls_width + 1 + BAR_WIDTH;
}

static void announce(const struct listing *listing, struct listing_row row)
{
    row.margin = margin_width(listing);
    if (listing->observer.note)
        listing->observer.note(listing->observer.context, row);
}

static void write_share(const struct listing *listing, const char *label, double value)
{
    buffer_printf(listing->out, " · %s %s", label, report_quantity(listing->report, value).text);
    if (report_whole(listing->report) != 0 && value != 0)
        buffer_printf(listing->out, " (%s)", percent_format(value, listing->slice->whole).text);
}

void listing_title(struct listing *listing, const char *name, const struct cost *cost)
{
    struct buffer *out = listing->out;
    buffer_putc(out, '\n');
    announce(listing, (struct listing_row){ROW_OF_TITLE});
    style_begin(out, listing->report->options, STYLE_BOLD);
    write_short_name(out, name, strlen(name) > LONGEST_TITLE ? DROP_BOTH : KEEP_ALL);
    style_end(out, listing->report->options, STYLE_BOLD);
    write_share(listing, "self", cost->self);
    write_share(listing, total_name(listing->slice), cost->total);
    if (cost->has_calls)
        buffer_printf(out, " · called %s×", calls_format(cost).text);
    listing->value_width = (int)strlen("  ~total");
    listing->calls_width = 0;
    listing->longest_bar = 0;
}

static struct quantity count_format(call_sum calls)
{
    return calls_format(&(struct cost){.calls = calls, .has_calls = calls != 0});
}

static struct quantity value_format(const struct listing *listing, double value)
{
    return value == 0 ? (struct quantity){""} : report_quantity(listing->report, value);
}

void listing_measure(struct listing *listing, const struct site_cost *cost)
{
    listing->value_width = column_width(listing->value_width, value_format(listing, cost->self));
    listing->value_width = column_width(listing->value_width, value_format(listing, cost->total));
    if (cost->calls)
        listing->calls_width = column_width(MAX(listing->calls_width, (int)strlen("  calls")),
                                            count_format(cost->calls));
    listing->longest_bar = MAX(listing->longest_bar, fabs(cost->total));
}

void listing_column_names(const struct listing *listing)
{
    const struct report_options *options = listing->report->options;
    announce(listing, (struct listing_row){ROW_OF_COLUMNS});
    style_begin(listing->out, options, STYLE_DIM);
    buffer_printf(listing->out, "%*s%*s%*s %*s", listing->value_width, "self", listing->value_width,
                  total_name(listing->slice), listing->calls_width,
                  listing->calls_width ? "calls" : "", BAR_WIDTH, "");
    style_end(listing->out, options, STYLE_DIM);
}

void listing_margin(const struct listing *listing, struct listing_row row)
{
    const struct report_options *options = listing->report->options;
    struct buffer *out = listing->out;
    const struct site_cost *cost = &row.cost;
    announce(listing, row);
    if (!site_has_cost(cost)) {
        buffer_repeat(out, ' ', margin_width(listing));
        return;
    }
    style_cell(out, options, STYLE_PLAIN, value_format(listing, cost->self).text,
               listing->value_width);
    style_cell(out, options, STYLE_PLAIN, value_format(listing, cost->total).text,
               listing->value_width);
    style_cell(out, options, STYLE_PLAIN, count_format(cost->calls).text, listing->calls_width);
    buffer_putc(out, ' ');
    style_bar(out, options, cost->total / listing->longest_bar, BAR_WIDTH);
}

void listing_source_line(const struct listing *listing, struct text line, enum style style,
                         size_t columns_used)
{
    const struct report_options *options = listing->report->options;
    AUTO(buffer_deinit) struct buffer shown = {0};
    size_t column = 0;
    while (line.length && is_blank(text_end(line)[-1]))
        line.length--;
    while (line.length) {
        size_t start = shown.size;
        escape_source(&shown, text_take_until(&line, '\t'));
        column += display_width((struct text){buffer_string(&shown) + start, shown.size - start});
        size_t padding = line.length ? TAB_WIDTH - column % TAB_WIDTH : 0;
        buffer_repeat(&shown, ' ', (ptrdiff_t)padding);
        column += padding;
    }
    size_t used = columns_used + (size_t)margin_width(listing) + 1;
    struct text text = {buffer_string(&shown), shown.size};
    if (options->width > used && column > options->width - used) {
        shown.size = display_prefix(text, options->width - used - 1).length;
        buffer_puts(&shown, "…");
    }
    if (shown.size) {
        buffer_putc(listing->out, ' ');
        style_cell(listing->out, options, style, buffer_string(&shown), 0);
    }
    buffer_putc(listing->out, '\n');
}

void listing_footer(const struct listing *listing, size_t functions_left_out)
{
    struct buffer *out = listing->out;
    bool estimated = listing->slice->basis == BASIS_ESTIMATED;
    if (!functions_left_out && !estimated)
        return;
    buffer_putc(out, '\n');
    style_begin(out, listing->report->options, STYLE_DIM);
    if (functions_left_out)
        buffer_printf(out, "  … %zu more; -n 0 shows all\n", functions_left_out);
    if (estimated)
        buffer_puts(out, ESTIMATED_TOTALS_NOTE);
    style_end(out, listing->report->options, STYLE_DIM);
}

/* Checkouts and copies reorder times by a little, so only a clear lead counts. */
static bool is_newer_than_program(const struct listing *listing, const struct source_file *source)
{
    enum { SLACK_SECONDS = 60 };
    const struct bindings *bindings = listing->report->bindings;
    uint32_t program = profile_main_module(listing->slice->profile);
    struct stat status;
    return program < bindings->of_module.count && bindings->of_module.items[program].binary &&
           stat(bindings->of_module.items[program].binary->path, &status) == 0 &&
           source->status.st_mtime > status.st_mtime + SLACK_SECONDS;
}

const struct source_file *listing_source(struct listing *listing, const char *recorded)
{
    struct warnings *warnings = listing->report->warnings;
    const struct source_file *source = source_files_get(&listing->sources, recorded);
    if (recorded && !source->path)
        warnings_note(warnings, "%s %s; if the source is elsewhere, use --source-map OLD=NEW",
                      recorded, source->problem);
    else if (source->path && is_newer_than_program(listing, source))
        warnings_note(warnings, "%s is newer than the program, so its lines may have moved",
                      source->path);
    if (source->route == SOURCE_GUESSED)
        warnings_note(warnings, "showing %s for %s", source->path, recorded);
    return source;
}

static bool counts_calls(const struct slice *slice)
{
    return slice->profile->evidence != EVIDENCE_STACKS;
}

void listing_yield_cost(struct records *records, const struct site_cost *cost)
{
    records_cost(records, &(struct cost){.self = cost->self,
                                         .total = cost->total,
                                         .calls = cost->calls,
                                         .has_calls = counts_calls(records->report->slice)});
}
