/* One function between its callers and its callees, as `peek` shows it. */
#include "cli/browser/cost_rows.h"
#include "cli/browser/rows.h"
#include "reports/style.h"

struct calls_state {
    struct cost_columns columns;
    const struct graph *graph;
    struct graph own_graph;
    uint32_t node;
    size_t own_row;
    struct buffer more; /* the label of the row that stands for the other callers */
};

/* The rows of edges hold their ids. */
enum { OWN_ROW = NO_ID, MORE_CALLERS = NO_ID - 1 };

static void find_edges(const struct graph *graph, uint32_t node, bool of_callers,
                       const bool *is_found, id_array *found)
{
    struct ids edges = groups_get(of_callers ? &graph->edges_in : &graph->edges_out, node);
    for (size_t i = 0; i < edges.count; i++) {
        const struct edge *edge = &graph->edges.items[edges.items[i]];
        uint32_t other = of_callers ? edge->caller : edge->callee;
        if (!is_found || (other != NO_ID && is_found[other]))
            array_push(found, edges.items[i]);
    }
}

/* All the edges take several times as long as one node's, so they are not waited for. */
static const struct graph *find_graph(struct pane *pane)
{
    struct calls_state *state = pane->state;
    if (pane->study->is_ready[PART_EDGES])
        return &pane->study->edges;
    AUTO_FREE bool *wanted = allocate_zeroed(pane->slice->nodes->count, sizeof *wanted);
    wanted[state->node] = true;
    graph_init_around(&state->own_graph, pane->slice, wanted);
    return &state->own_graph;
}

static struct error *build_calls(struct pane *pane, const struct pane *previous)
{
    (void)previous;
    struct calls_state *state = pane->state;
    TRY(pane_require_subject(pane, &state->node));
    const struct graph *graph = state->graph = find_graph(pane);
    AUTO_FREE bool *is_found = NULL;
    TRY(pane_search(pane, &is_found));
    AUTO_FREE id_array callers = {0};
    AUTO_FREE id_array callees = {0};
    find_edges(graph, state->node, true, is_found, &callers);
    find_edges(graph, state->node, false, is_found, &callees);

    /* The costliest of both sides must be in view at first. */
    size_t room = (size_t)MAX(pane->area.rows - 2, 4);
    size_t shown = room - MIN(callees.count, room / 2);
    shown = pane->place.shows_all_callers || callers.count <= shown ? callers.count : shown - 1;
    for (size_t i = 0; i < shown; i++)
        array_push(&pane->rows, (struct pane_row){graph->edges.items[callers.items[i]].caller,
                                                  callers.items[i]});
    if (shown < callers.count) {
        buffer_printf(&state->more, "… %zu more callers", callers.count - shown);
        array_push(&pane->rows, (struct pane_row){NO_ID, MORE_CALLERS});
    }
    state->own_row = pane->rows.count;
    array_push(&pane->rows, (struct pane_row){state->node, OWN_ROW});
    array_each (edge, &callees)
        array_push(&pane->rows, (struct pane_row){graph->edges.items[*edge].callee, *edge});

    state->columns =
        (struct cost_columns){.hides_self_share = true, .title = "← callers, → callees"};
    pane->place.top = pane->place.is_placed ? pane->place.top : 0;
    rows_place(pane, pane->place.is_placed ? pane->place.cursor : state->own_row);
    return NULL;
}

static struct cost_row row_of(const struct pane *pane, const struct pane_row *row)
{
    const struct calls_state *state = pane->state;
    const struct graph *graph = state->graph;
    if (row->item == OWN_ROW)
        return (struct cost_row){graph->costs[state->node], true, true, report_whole(&pane->report),
                                 .is_bold = true};
    if (row->item == MORE_CALLERS)
        return (struct cost_row){.before = "  ← ", .label = state->more.data};
    const struct edge *edge = &graph->edges.items[row->item];
    bool is_caller = row < pane->rows.items + state->own_row;
    double whole =
        pane->slice->view->options.mean ? 0 : graph_whole_of_edges(graph, state->node, is_caller);
    return (struct cost_row){
        {.total = edge->cost, .calls = edge->calls, .has_calls = edge->has_calls},
        .has_total = graph_edge_has_cost(graph, edge),
        .whole = whole,
        .bar = edge->cost / whole,
        .before = is_caller ? "  ← " : "  → ",
        .after = edge->inlined ? " (inlined)" : NULL,
        .label = "[outside]"};
}

static void draw_calls(struct pane *pane)
{
    draw_cost_rows(pane, &((struct calls_state *)pane->state)->columns, row_of);
}

static void describe_call(const struct pane *pane, struct buffer *out)
{
    if (pane_selected(pane) != NO_ID)
        pane_describe_node(pane, pane_selected(pane), out);
}

static enum reaction take_calls_key(struct pane *pane, int key, struct pane_move *move)
{
    const struct pane_row *row = &pane->rows.items[pane->place.cursor];
    if (key != PRESS_ENTER)
        return rows_take_key(pane, key);
    if (row->item == MORE_CALLERS) {
        move->next.shows_all_callers = true;
        return CHANGES;
    }
    if (row->node == NO_ID)
        return TAKEN;
    pane_pass_selection(pane, &move->next);
    return go_to(&move->next, row->item == OWN_ROW ? PANE_SOURCE : PANE_CALLS);
}

static void deinit_calls(struct pane *pane)
{
    struct calls_state *state = pane->state;
    graph_deinit(&state->own_graph);
    buffer_deinit(&state->more);
}

const struct pane_kind calls_pane = {
    "calls",
    "Enter=follow, or source|Esc=back|a=annotate|f=focus|h=hide|/=search|m=metric",
    .is_of_subject = true,
    .state_size = sizeof(struct calls_state),
    .build = build_calls,
    .draw = draw_calls,
    .take_key = take_calls_key,
    .describe = describe_call,
    .deinit = deinit_calls,
};
