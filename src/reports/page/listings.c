/* The costs of lines, and the source text around them. */
#include "analysis/code/line_costs.h"
#include "base/containers/sort.h"
#include "base/escape.h"
#include "reports/page/embedding.h"
#include "reports/page/sections.h"

/* The costliest functions come first, so these cut only what matters least. */
enum { MAX_LISTED_FUNCTIONS = 1000, MAX_LISTED_BYTES = 2 << 20 };
/* A function longer than this is shown only near its costly lines. */
enum { LONG_FUNCTION = 400, CONTEXT_LINES = 8, MAX_LINE_COLUMNS = 300 };

struct lister {
    struct page *page;
    struct embedding sources;
    ARRAY(bool *) shown_lines; /* by file, then by line; NULL if there are none */
    size_t bytes;
    bool lacks_text; /* because of the limit */
};

static int by_importance(const void *importance, uint32_t a, uint32_t b)
{
    return COMPARE(((const double *)importance)[b], ((const double *)importance)[a]);
}

void choose_page_listings(struct page *page)
{
    for (uint32_t node = 0; node < page->slice.nodes->count; node++)
        if (page->importance[node] >= 0 && page->slice.nodes->granularity == BY_FUNCTION &&
            page->slice.nodes->items[node].function != NO_ID)
            array_push(&page->listed, node);
    sort_ids(page->listed.items, page->listed.count, by_importance, page->importance);
    page->lacks_listings = page->listed.count > MAX_LISTED_FUNCTIONS;
    page->listed.count = MIN(page->listed.count, MAX_LISTED_FUNCTIONS);
    page->is_listed = allocate_zeroed(page->slice.profile->functions.count, sizeof(bool));
    array_each (node, &page->listed)
        page->is_listed[page->slice.nodes->items[*node].function] = true;
}

static bool **shown_lines_of(struct lister *self, uint32_t file)
{
    while (self->shown_lines.count <= file)
        array_push(&self->shown_lines, NULL);
    return &self->shown_lines.items[file];
}

static void show_lines(struct lister *self, const char *name, uint32_t first, uint64_t last)
{
    const struct source_file *source = embedding_take(&self->sources, name);
    bool **shown = shown_lines_of(self, page_file(self->page, name));
    for (uint32_t line = MAX(first, 1); line <= MIN(last, source->lines.count); line++) {
        if (!*shown)
            *shown = allocate_zeroed(source->lines.count + 1, sizeof **shown);
        if (!(*shown)[line])
            self->bytes += MIN(source_file_line(source, line).length, MAX_LINE_COLUMNS) + 10;
        (*shown)[line] = true;
    }
}

static struct line_range choose_text(struct lister *self, const struct function *function,
                                     struct line_span lines)
{
    const char *file = lines.items[0].file;
    if (!file || self->page->parts->no_source || !lines.items[lines.count - 1].line)
        return (struct line_range){0};
    if (self->bytes > MAX_LISTED_BYTES) {
        self->lacks_text = true;
        return (struct line_range){0};
    }
    struct line_range range = line_range_of(function, lines, embedding_take(&self->sources, file));
    if (range.last - range.first <= LONG_FUNCTION) {
        show_lines(self, file, range.first, range.last);
        return range;
    }
    show_lines(self, file, range.first, (uint64_t)range.first + CONTEXT_LINES);
    for (const struct line_cost *at = lines.items; at < lines.items + lines.count; at++)
        if (at->line)
            show_lines(self, file, at->line - MIN(at->line, CONTEXT_LINES),
                       (uint64_t)at->line + CONTEXT_LINES);
    return range;
}

static void write_span(struct buffer *out, struct lister *self, uint32_t node,
                       struct line_span lines, bool wants_text)
{
    const struct function *function =
        &self->page->slice.profile->functions.items[lines.items[0].function];
    struct line_range range =
        wants_text ? choose_text(self, function, lines) : (struct line_range){0};
    buffer_printf(out, "{\"fn\":%u,\"first\":%u,\"last\":%u,\"file\":", node, range.first,
                  range.last);
    page_id(out, page_file(self->page, lines.items[0].file));
    buffer_puts(out, ",\"lines\":[");
    for (size_t i = 0; i < lines.count; i++) {
        page_comma(out, i);
        buffer_printf(out, "[%u", lines.items[i].line);
        page_pair(out, lines.items[i].cost.self, lines.items[i].cost.total);
        buffer_printf(out, ",%.0f]", (double)lines.items[i].cost.calls);
    }
    buffer_puts(out, "]}");
}

/* `costs` may hold those of the metric before. */
static void write_lines(struct buffer *out, struct lister *self, const struct slice *slice,
                        struct line_costs *costs)
{
    double factor = costs->lines.count ? factor_from_previous(self->page, slice->metric) : 0;
    array_each (line, &costs->lines) {
        line->cost.self *= factor;
        line->cost.total *= factor;
    }
    if (factor == 0) {
        line_costs_deinit(costs);
        line_costs_init(costs, slice, self->page->is_listed);
    }
    size_t count = 0;
    buffer_puts(out, "\n[");
    array_each (node, &self->page->listed)
        for (struct line_span rest = line_costs_of(costs, slice->nodes->items[*node].function);
             rest.count;) {
            page_comma(out, count++);
            write_span(out, self, *node, line_span_take_file(&rest),
                       slice->options.sides == SIDES_LATER);
        }
    buffer_putc(out, ']');
}

/* A list of spans for each metric: of the later side, or of the change. */
static void write_metrics(struct buffer *out, struct lister *self, const char *key,
                          enum sides sides)
{
    json_key(out, key);
    buffer_putc(out, '[');
    AUTO(line_costs_deinit) struct line_costs costs = {0};
    for (uint32_t metric = 0; metric < self->page->metric_count; metric++) {
        AUTO(slice_deinit) struct slice slice;
        page_slice_init(&slice, self->page, metric, sides);
        page_comma(out, metric);
        if (sides == SIDES_LATER || slice_is_change(&slice)) {
            write_lines(out, self, &slice, &costs);
        } else {
            buffer_puts(out, "null");
            line_costs_deinit(&costs);
        }
    }
    buffer_putc(out, ']');
}

static void write_file(struct buffer *out, struct lister *self, uint32_t id)
{
    const char *name = self->page->files.strings.items[id].data;
    const bool *shown = *shown_lines_of(self, id);
    const struct source_file *source = embedding_taken(&self->sources, name);
    buffer_puts(out, "\n{\"name\":");
    page_text(out, name);
    json_key(out, "problem");
    page_text(out, source && !source->path ? source->problem : NULL);
    buffer_puts(out, ",\"text\":{");
    AUTO(buffer_deinit) struct buffer text = {0};
    size_t count = 0;
    for (uint32_t line = 1; shown && source && line <= source->lines.count; line++) {
        if (!shown[line])
            continue;
        text.size = 0;
        struct text whole = source_file_line(source, line);
        struct text start = display_prefix(whole, MAX_LINE_COLUMNS);
        escape_source(&text, start);
        buffer_puts(&text, start.length < whole.length ? "…" : "");
        page_comma(out, count++);
        buffer_printf(out, "\"%u\":", line);
        escape_json(out, buffer_string(&text));
    }
    buffer_puts(out, "}}");
}

static void write_omissions(struct buffer *out, const struct lister *self)
{
    const struct page *page = self->page;
    json_flag(out, "allListings", !page->lacks_listings);
    json_flag(out, "allText", !self->lacks_text);
    json_flag(out, "allCode", !page->lacks_code);
    if (page->lacks_listings || self->lacks_text || page->lacks_code)
        warnings_note(page->report->warnings,
                      "to stay small, the report lacks the %s of some functions; `list` and "
                      "`disasm` show any",
                      page->lacks_listings || self->lacks_text ? "source and instructions"
                                                               : "instructions");
}

void write_page_listings(struct buffer *out, struct page *page)
{
    struct lister self = {page};
    embedding_init(&self.sources, page->report);
    write_metrics(out, &self, "listings", SIDES_LATER);
    write_metrics(out, &self, "lineChanges", SIDES_APART);
    write_omissions(out, &self);

    buffer_puts(out, ",\n\"files\":[");
    for (uint32_t id = 0; id < page->files.strings.count; id++) {
        page_comma(out, id);
        write_file(out, &self, id);
        free(self.shown_lines.items[id]);
    }
    buffer_putc(out, ']');
    embedding_account(&self.sources);
    embedding_deinit(&self.sources);
    free(self.shown_lines.items);
}
