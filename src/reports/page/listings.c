/* The costs of lines and instructions, and the source text around them. */
#include <inttypes.h>

#include "analysis/code/code_costs.h"
#include "analysis/code/line_costs.h"
#include "base/containers/sort.h"
#include "base/escape.h"
#include "reports/abridge.h"
#include "reports/page/embedding.h"
#include "reports/page/sections.h"

/* The costliest functions come first, so these cut only what matters least. */
enum { MAX_LISTED_FUNCTIONS = 1000, MAX_LISTED_BYTES = 2 << 20, MAX_LISTED_INSTRUCTIONS = 30000 };
/* A function longer than this is shown only near its costly lines. */
enum { LONG_FUNCTION = 400, CONTEXT_LINES = 8, MAX_LINE_COLUMNS = 300 };

struct lister {
    const struct page *page;
    id_array nodes;
    struct embedding sources;
    struct string_pool files;
    ARRAY(bool *) shown_lines; /* by file, then by line; NULL if there are none */
    size_t bytes;
    bool lacks_functions, lacks_text, lacks_code; /* because of the limits */
};

static int by_importance(const void *importance, uint32_t a, uint32_t b)
{
    return COMPARE(((const double *)importance)[b], ((const double *)importance)[a]);
}

static void choose_nodes(struct lister *self)
{
    const struct slice *slice = &self->page->slice;
    for (uint32_t node = 0; node < slice->nodes->count; node++)
        if (self->page->importance[node] >= 0 && slice->nodes->granularity == BY_FUNCTION)
            array_push(&self->nodes, node);
    sort_ids(self->nodes.items, self->nodes.count, by_importance, self->page->importance);
    self->lacks_functions = self->nodes.count > MAX_LISTED_FUNCTIONS;
    self->nodes.count = MIN(self->nodes.count, MAX_LISTED_FUNCTIONS);
}

/* The lines and addresses of the earlier side of a comparison may be another build's. */
static void listing_slice_init(struct slice *slice, const struct lister *self, uint32_t metric)
{
    slice_init(slice, self->page->slice.view, (struct slice_options){metric, .sides = SIDES_LATER});
}

static uint32_t file_id(struct lister *self, const char *name)
{
    uint32_t id = name ? string_pool_id(&self->files, text_of(name)) : NO_ID;
    if (id == self->shown_lines.count)
        array_push(&self->shown_lines, NULL);
    return id;
}

static void show_lines(struct lister *self, const char *name, uint32_t first, uint64_t last)
{
    const struct source_file *source = embedding_take(&self->sources, name);
    uint32_t file = file_id(self, name);
    bool **shown = &self->shown_lines.items[file];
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
                       struct line_span lines)
{
    const struct profile *profile = self->page->slice.profile;
    struct line_range range =
        choose_text(self, &profile->functions.items[lines.items[0].function], lines);
    buffer_printf(out, "{\"fn\":%u,\"first\":%u,\"last\":%u,\"file\":", node, range.first,
                  range.last);
    page_id(out, file_id(self, lines.items[0].file));
    buffer_puts(out, ",\"lines\":[");
    for (size_t i = 0; i < lines.count; i++) {
        page_comma(out, i);
        buffer_printf(out, "[%u", lines.items[i].line);
        page_pair(out, lines.items[i].cost.self, lines.items[i].cost.total);
        buffer_printf(out, ",%.0f]", (double)lines.items[i].cost.calls);
    }
    buffer_puts(out, "]}");
}

static void write_lines(struct buffer *out, struct lister *self, uint32_t metric)
{
    AUTO(slice_deinit) struct slice slice;
    listing_slice_init(&slice, self, metric);
    AUTO(line_costs_deinit) struct line_costs costs;
    line_costs_init(&costs, &slice);
    size_t count = 0;
    buffer_puts(out, "\n[");
    array_each (node, &self->nodes)
        for (struct line_span rest = line_costs_of(&costs, slice.nodes->items[*node].function);
             rest.count;) {
            page_comma(out, count++);
            write_span(out, self, *node, line_span_take_file(&rest));
        }
    buffer_putc(out, ']');
}

static void write_body(struct buffer *out, struct lister *self, const struct code_body *body)
{
    const struct slice *slice = &self->page->slice;
    const struct function *function = &slice->profile->functions.items[body->function];
    const struct function *owner = slice->view->options.keep_clones
                                       ? function
                                       : &slice->profile->functions.items[function->origin];
    buffer_puts(out, "\n{\"name\":");
    page_text(out, owner->name);
    buffer_puts(out, ",\"instructions\":[");
    for (size_t i = 0; i < body->instructions.count; i++) {
        const struct costed_instruction *at = &body->instructions.items[i];
        AUTO_FREE char *target =
            at->target_name ? abridged(at->target_name, LONGEST_SHOWN_TEXT) : NULL;
        AUTO_FREE char *text = target ? string_format("%s <%s>", at->instruction.text, target)
                                      : string_copy(at->instruction.text);
        page_comma(out, i);
        buffer_printf(out, "[\"%" PRIx64 "\",", at->instruction.address);
        page_text(out, text);
        page_pair(out, (int32_t)file_id(self, at->file), at->line);
        if (at->inlined_function)
            page_pair(out, (int32_t)file_id(self, at->host_file), at->host_line);
        buffer_putc(out, ']');
    }
    buffer_puts(out, "]}");
}

/* The hottest bodies that fit. Their sizes are in bytes; an instruction takes about four. */
static void choose_bodies(const struct code_costs *code, id_array *chosen)
{
    AUTO_FREE bool *seen = allocate_zeroed(code->list.count, sizeof *seen);
    uint64_t room = (uint64_t)MAX_LISTED_INSTRUCTIONS * 4;
    for (size_t i = 0; i < code->order.count + code->list.count; i++) {
        uint32_t id =
            i < code->order.count ? code->order.items[i] : (uint32_t)(i - code->order.count);
        uint64_t size = code->list.items[id].end - code->list.items[id].start;
        if (!seen[id] && size <= room) {
            array_push(chosen, id);
            room -= size;
        }
        seen[id] = true;
    }
}

static void write_instruction_costs(struct buffer *out, const struct code_costs *code,
                                    struct ids chosen)
{
    size_t count = 0;
    buffer_printf(out, "\"%u\":[", code->slice->metric);
    for (size_t body = 0; body < chosen.count; body++)
        for (size_t i = 0; i < code->list.items[chosen.items[body]].instructions.count; i++) {
            struct site_cost cost = code->list.items[chosen.items[body]].instructions.items[i].cost;
            if (cost.self == 0 && cost.total == 0)
                continue;
            page_comma(out, count++);
            buffer_printf(out, "[%zu,%zu", body, i);
            page_pair(out, cost.self, cost.total);
            buffer_putc(out, ']');
        }
    buffer_putc(out, ']');
}

/* The bodies are the same for every metric, so they are chosen and written with the first. */
static void write_code(struct buffer *out, struct lister *self)
{
    const struct page *page = self->page;
    AUTO_FREE bool *wanted = allocate_zeroed(page->slice.profile->functions.count, sizeof *wanted);
    array_each (node, &self->nodes)
        wanted[page->slice.nodes->items[*node].function] = !page->parts->no_source;
    AUTO_FREE id_array chosen = {0};
    buffer_puts(out, ",\n\"code\":[");
    for (size_t turn = 0; turn < page->metric_count && (!turn || chosen.count); turn++) {
        AUTO(slice_deinit) struct slice slice;
        listing_slice_init(&slice, self,
                           (uint32_t)((page->slice.metric + turn) % page->metric_count));
        AUTO(code_costs_deinit) struct code_costs code;
        code_costs_init(&code, &slice, page->report->bindings, page->report->symbols, wanted);
        if (!turn)
            choose_bodies(&code, &chosen);
        self->lacks_code |= chosen.count < code.list.count;
        struct error *error = chosen.count ? code_costs_disassemble(&code, IDS_OF(&chosen)) : NULL;
        if (error)
            warnings_note(page->report->warnings, "the report lacks instructions: %s",
                          error->message);
        error_destroy(error);
        for (size_t i = 0; !turn && i < chosen.count; i++) {
            page_comma(out, i);
            write_body(out, self, &code.list.items[chosen.items[i]]);
        }
        buffer_puts(out, turn ? "," : "],\n\"codeCosts\":{");
        write_instruction_costs(out, &code, IDS_OF(&chosen));
    }
    buffer_putc(out, '}');
}

static void write_file(struct buffer *out, struct lister *self, uint32_t id)
{
    const char *name = self->files.strings.items[id].data;
    const bool *shown = self->shown_lines.items[id];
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
    json_flag(out, "allListings", !self->lacks_functions);
    json_flag(out, "allText", !self->lacks_text);
    json_flag(out, "allCode", !self->lacks_code);
    if (self->lacks_functions || self->lacks_text || self->lacks_code)
        warnings_note(self->page->report->warnings,
                      "to stay small, the report lacks the %s of some functions; `list` and "
                      "`disasm` show any",
                      self->lacks_functions || self->lacks_text ? "source and instructions"
                                                                : "instructions");
}

void write_page_listings(struct buffer *out, const struct page *page)
{
    const struct report *report = page->report;
    struct lister self = {page};
    embedding_init(&self.sources, report);
    choose_nodes(&self);
    buffer_puts(out, ",\n\"listings\":[");
    for (uint32_t metric = 0; metric < page->metric_count; metric++) {
        page_comma(out, metric);
        write_lines(out, &self, metric);
    }
    buffer_putc(out, ']');
    write_code(out, &self);
    write_omissions(out, &self);

    buffer_puts(out, ",\n\"files\":[");
    for (uint32_t id = 0; id < self.shown_lines.count; id++) {
        page_comma(out, id);
        write_file(out, &self, id);
        free(self.shown_lines.items[id]);
    }
    buffer_putc(out, ']');
    embedding_account(&self.sources);
    embedding_deinit(&self.sources);
    string_pool_deinit(&self.files);
    free(self.shown_lines.items);

    free(self.nodes.items);
}
