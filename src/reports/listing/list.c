#include "reports/listing/list.h"

#include "base/escape.h"

/* A run of more lines without cost than this is cut down to those at its ends. */
enum { LONGEST_COLD_RUN = 24, CONTEXT_LINES = 5, NUMBER_WIDTH = 6 };

static void write_row(const struct listing *listing, const char *number, struct listing_row row,
                      struct text code, enum style style)
{
    const struct report_options *options = listing->report->options;
    listing_margin(listing, row);
    style_cell(listing->out, options, STYLE_DIM, number, NUMBER_WIDTH);
    style_cell(listing->out, options, STYLE_DIM, " │", 0);
    listing_source_line(listing, code, style, NUMBER_WIDTH + 2);
}

static void write_line(const struct listing *listing, const struct source_file *source,
                       const char *file, uint32_t line, const struct site_cost *cost)
{
    struct listing_row row = {ROW_OF_LINE, cost ? *cost : (struct site_cost){0}, file,
                              .line = line};
    AUTO_FREE char *number = line ? string_format("%u", line) : string_copy("?");
    write_row(listing, number, row, source_file_line(source, line),
              cost ? STYLE_BOLD : STYLE_PLAIN);
}

/* The lines from `first` up to `end`, which have no cost. */
static void write_cold_lines(const struct listing *listing, const struct source_file *source,
                             const char *file, uint64_t first, uint64_t end)
{
    end = MIN(end, source->lines.count + 1);
    for (uint64_t line = first; line < end; line++) {
        if (end - first > LONGEST_COLD_RUN && line == first + CONTEXT_LINES) {
            write_row(listing, "⋮", (struct listing_row){ROW_OF_CONTEXT}, text_of(""), STYLE_PLAIN);
            line = end - CONTEXT_LINES;
        }
        write_line(listing, source, file, (uint32_t)line, NULL);
    }
}

static void write_file(struct listing *listing, const struct function *function,
                       struct line_span lines)
{
    const struct report_options *options = listing->report->options;
    struct buffer *out = listing->out;
    const char *recorded = lines.items[0].file;
    const struct source_file *source =
        listing_source(listing, lines.items[lines.count - 1].line ? recorded : NULL);
    struct line_range range = line_range_of(function, lines, source);
    if (source->path && range.last > source->lines.count)
        warnings_note(listing->report->warnings,
                      "%s has no line %u, so it is not the source that was profiled", source->path,
                      range.last);

    listing_column_names(listing);
    buffer_repeat(out, ' ', NUMBER_WIDTH + 3);
    style_begin(out, options, STYLE_COOL);
    if (range.first && recorded)
        escape_plain(out, source->path ? source->path : recorded);
    else
        buffer_puts(out, "(no line information)");
    style_end(out, options, STYLE_COOL);
    buffer_putc(out, '\n');

    uint64_t next = range.first;
    bool has_unplaced = !lines.items[0].line;
    for (const struct line_cost *line = lines.items + has_unplaced;
         line < lines.items + lines.count; line++) {
        write_cold_lines(listing, source, recorded, next, line->line);
        write_line(listing, source, recorded, line->line, &line->cost);
        next = (uint64_t)line->line + 1;
    }
    if (range.first)
        write_cold_lines(listing, source, recorded, next, (uint64_t)range.last + 1);
    if (has_unplaced)
        write_line(listing, source, recorded, 0, &lines.items[0].cost);
}

static void write_function(struct listing *listing, const struct line_costs *costs, uint32_t id)
{
    const struct node *node = &listing->slice->nodes->items[id];
    const struct function *function = &listing->slice->profile->functions.items[node->function];
    struct line_span lines = line_costs_of(costs, node->function);
    listing_title(listing, node->name, &listing->graph->costs[id]);
    buffer_putc(listing->out, '\n');
    for (size_t i = 0; i < lines.count; i++)
        listing_measure(listing, &lines.items[i].cost);
    /* It was called, but never sampled. */
    struct line_cost heading = {node->function, function->file, function->start_line};
    if (!lines.count && heading.line)
        lines = (struct line_span){&heading, 1};
    while (lines.count)
        write_file(listing, function, line_span_take_file(&lines));
}

/* The text of a line, for the caller to free; NULL if it is not known. */
static char *text_of_line(struct listing *listing, const struct line_cost *line)
{
    const struct source_file *source = listing_source(listing, line->line ? line->file : NULL);
    struct text code = source_file_line(source, line->line);
    return line->line && line->line <= source->lines.count ? string_copy_n(code.data, code.length)
                                                           : NULL;
}

static void yield_function(struct records *records, struct listing *listing,
                           const struct line_costs *costs, uint32_t id)
{
    const struct node *node = &listing->slice->nodes->items[id];
    struct line_span lines = line_costs_of(costs, node->function);
    records_row(records);
    records_node(records, node);
    records_cost(records, &listing->graph->costs[id]);
    records_inner_list(records, "lines", 3);
    for (const struct line_cost *line = lines.items; line < lines.items + lines.count; line++) {
        AUTO_FREE char *code = text_of_line(listing, line);
        records_row(records);
        records_text(records, "file", line->file);
        records_count(records, "line", line->line, line->line);
        listing_yield_cost(records, &line->cost);
        records_text(records, "text", code);
        records_close(records);
    }
    records_close(records);
    records_close(records);
}

static const char *why_no_lines(const struct listing *listing, uint32_t node)
{
    const struct profile *profile = listing->slice->profile;
    const struct bindings *bindings = listing->report->bindings;
    uint32_t frame = listing->slice->nodes->items[node].frame;
    const struct location *location =
        &profile->locations.items[profile->frames.items[frame].location];
    uint32_t module = location->address.module;
    const struct binary *binary =
        module < bindings->of_module.count ? bindings->of_module.items[module].binary : NULL;
    if (binary && binary->kind == BINARY_WINDOWS)
        return "hotarc does not read the DWARF of Windows programs; try `disasm`";
    return location->link_address ? "build it with -g, give its debug file, or try `disasm`"
                                  : "the profile has none, and no program supplied them";
}

static struct error *check_for_lines(const struct listing *listing, const char *prefix)
{
    const struct profile *profile = listing->slice->profile;
    AUTO_FREE bool *has_lines = allocate_zeroed(listing->slice->nodes->count, sizeof *has_lines);
    for (size_t frame = 0; frame < profile->frames.count; frame++)
        has_lines[listing->slice->nodes->of_frame[frame]] |= profile->frames.items[frame].line != 0;
    array_each (node, &listing->matches)
        if (has_lines[*node])
            return NULL;
    return error_create("there are no source lines for %s'%s': %s", prefix,
                        listing->report->options->pattern,
                        why_no_lines(listing, listing->matches.items[0]));
}

struct error *list_one_function(struct listing *listing, const struct line_costs *costs)
{
    TRY(check_for_lines(listing, ""));
    write_function(listing, costs, listing->matches.items[0]);
    listing_footer(listing, 0);
    return NULL;
}

struct error *report_list(const struct report *report, struct buffer *out)
{
    AUTO(listing_deinit) struct listing listing;
    TRY(listing_init(&listing, report, out));
    TRY(check_for_lines(&listing, "what matches "));
    AUTO(line_costs_deinit) struct line_costs costs;
    line_costs_init(&costs, listing.slice, NULL);
    size_t count = report_row_count(report->options, listing.matches.count, LISTING_TEXT_FUNCTIONS);
    const uint32_t *nodes = listing.matches.items;
    if (wants_records(report->options)) {
        struct records records;
        records_begin(&records, report, out,
                      (struct records_layout){"name,module,file,line,self,total,calls,text",
                                              .detail = "lines"});
        records_list(&records, "rows");
        for (size_t i = 0; i < count; i++)
            yield_function(&records, &listing, &costs, nodes[i]);
        records_end(&records);
    } else {
        style_heading(out, report);
        for (size_t i = 0; i < count; i++)
            write_function(&listing, &costs, nodes[i]);
        listing_footer(&listing, listing.matches.count - count);
    }
    return NULL;
}
