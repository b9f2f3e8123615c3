#include "cli/browser/pane.h"

#include "analysis/view/selector.h"
#include "base/cancel.h"
#include "base/escape.h"
#include "base/files.h"
#include "reports/short_names.h"

struct pane *pane_create(const struct pane_kind *kind, const struct pane_place *place,
                         struct workshop *workshop, struct study *study, struct area area)
{
    struct pane *pane = allocate(1, sizeof *pane);
    *pane = (struct pane){kind,
                          *place,
                          workshop,
                          study,
                          &study->prepared.slice,
                          study->request.report,
                          study->prepared.report,
                          .area = area,
                          .page = area.rows,
                          .state = allocate_zeroed(1, kind->state_size)};
    pane->options.format = FORMAT_TEXT;
    pane->options.rows = DEFAULT_ROWS;
    pane->options.color = true;
    pane->options.width = 0;
    pane->report.options = &pane->options;
    pane->report.warnings = &pane->notes;
    warnings_append(&pane->notes, &study->warnings);
    return pane;
}

void pane_destroy(struct pane *pane)
{
    if (!pane)
        return;
    if (pane->kind->deinit)
        pane->kind->deinit(pane);
    free(pane->state);
    free(pane->rows.items);
    free(pane->lines.items);
    buffer_deinit(&pane->text);
    warnings_deinit(&pane->notes);
    free(pane);
}

static uint32_t find_selection(const struct pane *pane, const char **file, uint32_t *line)
{
    if (pane->kind->selected)
        return pane->kind->selected(pane, file, line);
    return pane->place.cursor < pane->rows.count ? pane->rows.items[pane->place.cursor].node
                                                 : NO_ID;
}

uint32_t pane_selected(const struct pane *pane)
{
    return find_selection(pane, &(const char *){NULL}, &(uint32_t){0});
}

struct pane_subject pane_subject_of(const struct pane *pane, uint32_t id)
{
    struct keepsakes *kept = &pane->workshop->kept;
    struct node node = keep_node(kept, pane->slice->nodes->items[id]);
    struct pane_subject subject = {
        {pane->slice->nodes->granularity, node}, .file = node.file, .line = node.line};
    if (node.function != NO_ID) {
        const struct function *function = &pane->slice->profile->functions.items[node.function];
        subject.function = keep_node(kept, (struct node){function->name, node.module,
                                                         function->file, .symbol = node.symbol});
    }
    return subject;
}

void pane_pass_selection(const struct pane *pane, struct pane_place *next)
{
    const char *file = NULL;
    uint32_t line = 0;
    uint32_t node = find_selection(pane, &file, &line);
    if (node == NO_ID || is_by_thread(pane->study->key.by))
        return;
    next->subject = pane_subject_of(pane, node);
    if (line) {
        next->subject.file = keep_string(&pane->workshop->kept, file);
        next->subject.line = line;
    }
}

uint32_t pane_subject(const struct pane *pane)
{
    const struct pane_subject *subject = &pane->place.subject;
    const struct nodes *nodes = pane->slice->nodes;
    if (subject->row.row.name && subject->row.granularity == nodes->granularity)
        return find_row(nodes, &subject->row.row);
    return subject->function.name && nodes->granularity == BY_FUNCTION
               ? find_row(nodes, &subject->function)
               : NO_ID;
}

struct error *pane_require_subject(const struct pane *pane, uint32_t *node)
{
    const struct pane_subject *subject = &pane->place.subject;
    *node = pane_subject(pane);
    if (*node != NO_ID && pane->study->costs.costs[*node].present)
        return NULL;
    if (!subject->row.row.name ||
        (!subject->function.name && subject->row.granularity != pane->slice->nodes->granularity))
        return error_create("put the cursor on a function first");
    AUTO(buffer_deinit) struct buffer name = {0};
    write_short_name(&name, subject->row.row.name, DROP_BOTH);
    return error_create("%s has no cost with this metric and these filters", buffer_string(&name));
}

struct error *pane_search(const struct pane *pane, bool **is_found)
{
    const struct nodes *nodes = pane->slice->nodes;
    *is_found = NULL;
    if (!pane->place.search)
        return NULL;
    AUTO(selector_deinit) struct selector selector;
    TRY(selector_init(&selector, pane->slice->profile, pane->place.search, "search"));
    *is_found = allocate_zeroed(nodes->count, sizeof **is_found);
    for (size_t id = 0; id < nodes->count && !is_cancelled(); id++) {
        const struct node *node = &nodes->items[id];
        (*is_found)[id] = selects_name(&selector, node->function, node->name) ||
                          selects_place(&selector, node->file) ||
                          selects_place(&selector, node->module);
    }
    return pattern_check(selector.pattern);
}

void pane_describe_node(const struct pane *pane, uint32_t id, struct buffer *out)
{
    const struct node *node = &pane->slice->nodes->items[id];
    bool is_function = node->function != NO_ID;
    const char *places[] = {node->module != node->name ? node->module : NULL,
                            node->file && is_function ? path_base(node->file) : NULL};
    write_short_name(out, node->name, is_function ? DROP_BOTH : KEEP_ALL);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!places[i])
            continue;
        buffer_puts(out, " · ");
        escape_plain(out, places[i]);
    }
}

enum reaction go_to(struct pane_place *next, enum pane_id pane)
{
    bool shares_search = (pane == PANE_TABLE || pane == PANE_FLAME) &&
                         (next->pane == PANE_TABLE || next->pane == PANE_FLAME);
    next->search = shares_search ? next->search : NULL;
    next->pane = pane;
    next->within = NULL;
    next->is_placed = next->shows_all_callers = false;
    next->cursor = next->top = next->zoom = 0;
    next->shift = 0;
    return GOES_ON;
}
