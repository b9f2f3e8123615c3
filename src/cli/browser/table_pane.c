/* The table of `top`, of functions or of threads. */
#include <math.h>

#include "base/escape.h"
#include "cli/browser/cost_rows.h"
#include "cli/browser/rows.h"
#include "reports/style.h"

struct table_state {
    struct cost_columns columns;
    struct buffer title;
    double longest_bar;
    double self_of_rows; /* which is less than all when a search leaves some out */
};

static double bar_value(const struct pane *pane, uint32_t node)
{
    const struct cost *cost = &pane->study->costs.costs[node];
    return pane->place.sort == SORT_TOTAL ? cost->total : cost->self;
}

/* By node: whether it has any code in the file or module that the table keeps to. NULL for all. */
static bool *find_nodes_within(const struct pane *pane)
{
    const struct slice *slice = pane->slice;
    if (!pane->place.within)
        return NULL;
    AUTO_FREE uint8_t *marks = allocate_zeroed(slice->profile->frames.count, 1);
    mark_picks(slice->profile, &slice->view->options, pane->place.within, marks, 1);
    bool *is_within = allocate_zeroed(slice->nodes->count, sizeof *is_within);
    for (size_t frame = 0; frame < slice->profile->frames.count; frame++)
        is_within[slice->nodes->of_frame[frame]] |= marks[frame];
    return is_within;
}

static struct error *add_rows(struct pane *pane)
{
    struct table_state *state = pane->state;
    AUTO_FREE bool *is_found = NULL;
    TRY(pane_search(pane, &is_found));
    AUTO_FREE bool *is_within = find_nodes_within(pane);
    struct ids order = study_sorted(pane->study, pane->place.sort);
    for (const uint32_t *node = order.items; node < order.items + order.count; node++) {
        if ((is_found && !is_found[*node]) || (is_within && !is_within[*node]))
            continue;
        array_push(&pane->rows, (struct pane_row){*node});
        state->longest_bar = MAX(state->longest_bar, fabs(bar_value(pane, *node)));
        state->self_of_rows += pane->study->costs.costs[*node].self;
    }
    buffer_puts(&state->title, granularity_name(pane->slice->nodes->granularity));
    if (pane->place.within) {
        buffer_puts(&state->title, ", in ");
        escape_plain(&state->title, pane->place.within->row.name);
    }
    state->columns.title = buffer_string(&state->title);
    state->columns.sorted_by = pane->place.sort == SORT_DEFAULT ? SORT_SELF : pane->place.sort;
    return NULL;
}

static struct error *build_table(struct pane *pane, const struct pane *previous)
{
    TRY(add_rows(pane));
    uint32_t subject = pane->place.is_placed ? NO_ID : pane_subject(pane);
    /* From another pane, the rows of zeros at the far end are no place to land. */
    if (subject != NO_ID && previous && previous->kind != pane->kind &&
        bar_value(pane, subject) == 0)
        subject = NO_ID;
    rows_place(pane, pane->place.cursor);
    for (size_t row = 0; subject != NO_ID && row < pane->rows.count; row++)
        if (pane->rows.items[row].node == subject)
            rows_center(pane, row);
    return NULL;
}

static struct error *build_threads(struct pane *pane, const struct pane *previous)
{
    (void)previous;
    struct table_state *state = pane->state;
    state->columns.hides_self = state->columns.hides_self_share = true;
    if (!pane->place.search)
        array_push(&pane->rows, (struct pane_row){NO_ID});
    TRY(add_rows(pane));
    rows_place(pane, pane->place.cursor);
    for (size_t row = 0; !pane->place.is_placed && row < pane->rows.count; row++)
        if (is_chosen_thread(pane->place.choices, pane->slice, pane->rows.items[row].node))
            rows_center(pane, row);
    return NULL;
}

static struct cost_row row_of(const struct pane *pane, const struct pane_row *row)
{
    const struct table_state *state = pane->state;
    const struct graph *graph = &pane->study->costs;
    double whole = report_whole(&pane->report);
    if (row->node == NO_ID)
        return (struct cost_row){{.total = graph->shown},
                                 .has_total = !pane->slice->view->options.mean,
                                 .whole = whole,
                                 .label = "all",
                                 .is_bold = true};
    return (struct cost_row){graph->costs[row->node], true, true, whole,
                             bar_value(pane, row->node) / state->longest_bar};
}

static void draw_table(struct pane *pane)
{
    struct table_state *state = pane->state;
    draw_cost_rows(pane, &state->columns, row_of);
    if (!pane->rows.count)
        rows_draw_heading(pane, 2,
                          text_of(pane->place.search ? "  Nothing matches the search."
                                                     : "  Nothing has a cost."));
}

static void describe_row(const struct pane *pane, struct buffer *out)
{
    const struct table_state *state = pane->state;
    if (!pane->rows.count)
        return;
    buffer_printf(out, "%zu/%zu", pane->place.cursor + 1, pane->rows.count);
    if ((pane->place.search || pane->place.within) && report_whole(&pane->report) != 0)
        buffer_printf(out, " with %s of self",
                      percent_format(state->self_of_rows, pane->slice->whole).text);
    if (pane_selected(pane) != NO_ID) {
        buffer_puts(out, " · ");
        pane_describe_node(pane, pane_selected(pane), out);
    }
}

static enum reaction sort_otherwise(const struct pane *pane, struct pane_place *next)
{
    next->sort = next->sort == SORT_NAME ? SORT_SELF : MAX(next->sort, SORT_SELF) + 1;
    if (next->sort == SORT_CALLS && !pane->slice->profile->arcs.count)
        next->sort = SORT_NAME;
    next->is_placed = true;
    next->cursor = next->top = 0;
    return CHANGES;
}

static enum reaction take_table_key(struct pane *pane, int key, struct pane_move *move)
{
    uint32_t node = pane_selected(pane);
    if (key == 'o')
        return sort_otherwise(pane, &move->next);
    if (key != PRESS_ENTER || node == NO_ID)
        return rows_take_key(pane, key);
    pane_pass_selection(pane, &move->next);
    if (pane->slice->nodes->items[node].function != NO_ID)
        return go_to(&move->next, PANE_CALLS);
    go_to(&move->next, PANE_TABLE);
    move->next.search = NULL;
    move->next.by = BY_FUNCTION;
    move->next.within = pick_row(&pane->workshop->kept, pane->slice, node, NULL);
    return GOES_ON;
}

static enum reaction take_thread_key(struct pane *pane, int key, struct pane_move *move)
{
    if (key == 'o')
        return sort_otherwise(pane, &move->next);
    if ((key != PRESS_ENTER && key != 'f') || !pane->rows.count)
        return rows_take_key(pane, key);
    struct choices *choices = choices_copy(&pane->workshop->kept, pane->place.choices);
    move->error = choose_thread(&pane->workshop->kept, choices, pane->slice, pane->study->key.by,
                                pane_selected(pane));
    move->next.choices = choices;
    move->next.subject = (struct pane_subject){0};
    return go_to(&move->next, PANE_TABLE);
}

static void deinit_table(struct pane *pane)
{
    buffer_deinit(&((struct table_state *)pane->state)->title);
}

const struct pane_kind table_pane = {
    "table",
    "Enter=open|/=search|f=focus|h=hide|m=metric|o=sort|b=by|a=annotate|x=ignore|u=unfilter",
    .state_size = sizeof(struct table_state),
    .build = build_table,
    .draw = draw_table,
    .take_key = take_table_key,
    .describe = describe_row,
    .deinit = deinit_table,
};

const struct pane_kind threads_pane = {
    "threads",
    "Enter=choose|Esc=back|/=search|m=metric|b=pools, processes|o=sort",
    .state_size = sizeof(struct table_state),
    .build = build_threads,
    .draw = draw_table,
    .take_key = take_thread_key,
    .describe = describe_row,
    .deinit = deinit_table,
};
