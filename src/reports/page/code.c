/* The instructions of the listed functions, and their costs. */
#include <float.h>
#include <inttypes.h>

#include "analysis/code/code_costs.h"
#include "base/containers/sort.h"
#include "reports/abridge.h"
#include "reports/page/sections.h"

enum { MAX_LISTED_INSTRUCTIONS = 30000 };

struct code_lister {
    struct page *page;
    bool *wanted; /* by function */
    uint32_t *node_of_function;
    struct string_pool symbols; /* of the listed functions */
    id_array node_of_symbol;
    id_array bodies;
    char *failure;
};

static void index_listed(struct code_lister *self)
{
    const struct slice *slice = &self->page->slice;
    self->wanted = allocate_zeroed(slice->profile->functions.count, sizeof *self->wanted);
    self->node_of_function = ids_create(slice->profile->functions.count);
    array_each (node, &self->page->listed) {
        uint32_t function = slice->nodes->items[*node].function;
        const char *symbol = slice->profile->functions.items[function].linkage_name;
        self->wanted[function] = !self->page->parts->no_source;
        self->node_of_function[function] = *node;
        if (string_pool_id(&self->symbols, text_of(symbol)) == self->node_of_symbol.count)
            array_push(&self->node_of_symbol, *node);
    }
}

static void write_place(struct buffer *out, struct page *page, uint32_t node, const char *file,
                        uint32_t line)
{
    if (node == NO_ID)
        return;
    buffer_printf(out, ",%u", node);
    page_pair(out, (int32_t)page_file(page, file), line);
}

static void write_instruction(struct buffer *out, struct code_lister *self,
                              const struct code_costs *code, const struct costed_instruction *at,
                              uint32_t host)
{
    AUTO(buffer_deinit) struct buffer text = {0};
    buffer_puts(&text, at->instruction.text);
    if (at->target_name) {
        buffer_puts(&text, " <");
        abridge_middle(&text, at->target_name, LONGEST_SHOWN_TEXT);
        buffer_putc(&text, '>');
    }
    buffer_printf(out, "[\"%" PRIx64 "\",", at->instruction.address);
    page_text(out, buffer_string(&text));
    write_place(out, self->page, host, at->host_file, at->host_line);
    for (uint32_t i = 0; i < at->inlined_count; i++) {
        const struct inlined_place *place = &code->inlined_places.items[at->first_inlined + i];
        uint32_t symbol =
            place->symbol ? string_pool_find(&self->symbols, text_of(place->symbol)) : NO_ID;
        if (symbol != NO_ID)
            write_place(out, self->page, self->node_of_symbol.items[symbol], place->file,
                        place->line);
    }
    buffer_putc(out, ']');
}

static void write_bodies(struct buffer *out, struct code_lister *self,
                         const struct code_costs *code)
{
    const struct slice *slice = code->slice;
    const struct function *functions = slice->profile->functions.items;
    buffer_puts(out, ",\n\"code\":[");
    for (size_t i = 0; i < self->bodies.count; i++) {
        const struct code_body *body = &code->list.items[self->bodies.items[i]];
        uint32_t owner =
            slice->view->options.keep_clones ? body->function : functions[body->function].origin;
        page_comma(out, i);
        buffer_puts(out, "\n{\"name\":");
        page_text(out, functions[owner].name);
        buffer_puts(out, ",\"instructions\":[");
        for (size_t at = 0; at < body->instructions.count; at++) {
            page_comma(out, at);
            write_instruction(out, self, code, &body->instructions.items[at],
                              self->node_of_function[owner]);
        }
        buffer_puts(out, "]}");
    }
    buffer_putc(out, ']');
}

static void place_locations(struct code_lister *self, const struct code_costs *code)
{
    AUTO_FREE uint32_t *first = ids_create(code->list.count);
    uint32_t count = 0;
    array_each (id, &self->bodies) {
        first[*id] = code->list.items[*id].instructions.count ? count : NO_ID;
        count += (uint32_t)code->list.items[*id].instructions.count;
    }
    for (uint32_t location = 0; location < code->slice->profile->locations.count; location++) {
        uint32_t body = code->of_location[location];
        if (body != NO_ID && first[body] != NO_ID)
            self->page->instruction_of_location[location] =
                first[body] + code_instruction_at(code, location);
    }
}

static int hottest_first(const void *heats, uint32_t a, uint32_t b)
{
    return COMPARE(((const double *)heats)[b], ((const double *)heats)[a]);
}

/* By body, its largest share of any metric. Its own cost counts far more than its callees'. */
static double *find_heats(const struct code_lister *self, size_t count)
{
    const struct page *page = self->page;
    double *heats = allocate_zeroed(count, sizeof *heats);
    for (uint32_t metric = 0; count && metric < page->metric_count; metric++) {
        AUTO(slice_deinit) struct slice slice;
        page_slice_init(&slice, page, metric, SIDES_LATER);
        AUTO(code_costs_deinit) struct code_costs code;
        code_costs_init(&code, &slice, page->report->bindings, page->report->symbols, self->wanted);
        array_each (id, &code.order) {
            const struct site_cost *cost = &code.list.items[*id].cost;
            double share = (fabs(cost->self) + fabs(cost->total) / 100) / slice.scale;
            heats[*id] = fmax(heats[*id], fmax(share, DBL_MIN));
        }
    }
    return heats;
}

/* The hottest bodies that fit. Their sizes are in bytes; an instruction takes about four. */
static void choose_bodies(struct code_lister *self, const struct code_costs *code)
{
    AUTO_FREE double *heats = find_heats(self, code->list.count);
    AUTO_FREE uint32_t *order = ids_in_order(code->list.count);
    sort_ids(order, code->list.count, hottest_first, heats);
    /* In a comparison, a program without any cost is the earlier build. */
    AUTO_FREE bool *has_cost = allocate_zeroed(code->slice->profile->modules.count, sizeof(bool));
    uint64_t room = (uint64_t)MAX_LISTED_INSTRUCTIONS * 4;
    for (const uint32_t *id = order; id < order + code->list.count; id++) {
        const struct code_body *body = &code->list.items[*id];
        has_cost[body->module] |= heats[*id] > 0;
        if (slice_is_change(code->slice) && !has_cost[body->module])
            continue;
        if (body->end - body->start > room) {
            self->page->lacks_code = true;
            continue;
        }
        array_push(&self->bodies, *id);
        room -= body->end - body->start;
    }
}

static void write_costs(struct buffer *out, const struct code_costs *code, struct ids bodies)
{
    size_t count = 0;
    size_t position = 0;
    buffer_printf(out, "\"%u\":[", code->slice->metric);
    for (const uint32_t *id = bodies.items; id < bodies.items + bodies.count; id++)
        array_each (at, &code->list.items[*id].instructions) {
            if (at->cost.self != 0 || at->cost.total != 0) {
                page_comma(out, count++);
                buffer_printf(out, "[%zu", position);
                page_pair(out, at->cost.self, at->cost.total);
                buffer_putc(out, ']');
            }
            position++;
        }
    buffer_putc(out, ']');
}

/* The bodies are the same for every metric, so they are chosen and written with the first. */
static void write_metric(struct buffer *out, struct code_lister *self, size_t turn)
{
    const struct page *page = self->page;
    AUTO(slice_deinit) struct slice slice;
    uint32_t metric = (uint32_t)((page->slice.metric + turn) % page->metric_count);
    page_slice_init(&slice, page, metric, SIDES_LATER);
    AUTO(code_costs_deinit) struct code_costs code;
    code_costs_init(&code, &slice, page->report->bindings, page->report->symbols, self->wanted);
    if (!turn)
        choose_bodies(self, &code);
    struct error *error =
        self->bodies.count ? code_costs_disassemble(&code, IDS_OF(&self->bodies)) : NULL;
    if (error && !self->failure) {
        warnings_note(page->report->warnings, "the report lacks instructions: %s", error->message);
        self->failure = string_copy(error->message);
    }
    error_destroy(error);
    if (!turn) {
        write_bodies(out, self, &code);
        place_locations(self, &code);
    }
    buffer_puts(out, turn ? "," : ",\n\"codeCosts\":{");
    write_costs(out, &code, IDS_OF(&self->bodies));
}

/* NULL if nothing but the page's limits keeps a function's instructions out. */
static const char *why_no_code(const struct code_lister *self, uint32_t node)
{
    const struct profile *profile = self->page->slice.profile;
    const struct bindings *bindings = self->page->report->bindings;
    const struct frame *frame = &profile->frames.items[self->page->slice.nodes->items[node].frame];
    struct address address = profile->locations.items[frame->location].address;
    if (address.module == NO_ID || address.space == ADDRESS_NONE)
        return "the profile has no addresses";
    if (address.module >= bindings->of_module.count ||
        !bindings->of_module.items[address.module].binary)
        return "the program was not found";
    return self->failure;
}

void write_page_code(struct buffer *out, struct page *page)
{
    struct code_lister self = {page};
    page->instruction_of_location = ids_create(page->slice.profile->locations.count);
    index_listed(&self);
    for (size_t turn = 0; turn < page->metric_count && (!turn || self.bodies.count); turn++)
        write_metric(out, &self, turn);
    buffer_puts(out, "},\n\"whyNoCode\":{");
    size_t count = 0;
    array_each (node, &page->listed) {
        const char *reason = page->parts->no_source ? NULL : why_no_code(&self, *node);
        if (!reason)
            continue;
        page_comma(out, count++);
        buffer_printf(out, "\"%u\":", *node);
        page_text(out, reason);
    }
    buffer_putc(out, '}');
    free(self.wanted);
    free(self.node_of_function);
    string_pool_deinit(&self.symbols);
    free(self.node_of_symbol.items);
    free(self.bodies.items);
    free(self.failure);
}
