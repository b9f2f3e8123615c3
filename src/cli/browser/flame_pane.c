/* A flame graph that hangs from the top, a row a frame. Its cursor and zoom are branches. */
#include <math.h>

#include "base/containers/sort.h"
#include "base/escape.h"
#include "cli/browser/rows.h"
#include "reports/pictures/box_labels.h"
#include "reports/pictures/palette.h"
#include "reports/style.h"

#define FOUND_COLOR "#ff87ff"
/* Rows kept in view above and below the cursor. */
enum { CONTEXT = 3 };
/* The columns of a box that can be read. */
enum { LEGIBLE = 6 };

struct flame_state {
    const struct tree_branch *branches;
    size_t count;
    double *starts; /* by branch: the weight to its left */
    bool *is_found; /* by node; NULL without a search */
    id_array stops; /* the outermost branches that the search found, heaviest first */
    double found_total;
    bool is_pruned;
};

static struct flame_state *state_of(const struct pane *pane)
{
    return pane->state;
}

/* The column where a weight falls. */
static int column_at(const struct pane *pane, double start)
{
    const struct flame_state *state = state_of(pane);
    size_t zoom = pane->place.zoom;
    double share = (start - state->starts[zoom]) / state->branches[zoom].weight;
    return (int)lround(fmax(fmin(share, 1), 0) * pane->area.columns);
}

/* The columns of a branch's box; the zoom's callers have them all. */
static struct strip box_of(const struct pane *pane, size_t id)
{
    const struct flame_state *state = state_of(pane);
    int left = column_at(pane, state->starts[id]);
    return (struct strip){.column = left,
                          .width = column_at(pane, state->starts[id] + state->branches[id].weight) -
                                   left};
}

static bool is_inside(const struct flame_state *state, size_t id, size_t outer)
{
    return id >= outer && id < state->branches[outer].end;
}

/* Zooms no further than it takes to give the cursor's box a few columns. */
static void reveal_cursor(struct pane *pane)
{
    const struct flame_state *state = state_of(pane);
    struct pane_place *place = &pane->place;
    if (box_of(pane, place->cursor).width >= LEGIBLE)
        return;
    double widest = state->branches[place->cursor].weight * pane->area.columns / (LEGIBLE + 1);
    place->zoom = place->cursor;
    while (place->zoom && state->branches[state->branches[place->zoom].parent].weight <= widest)
        place->zoom = state->branches[place->zoom].parent;
}

static int by_weight(const void *context, uint32_t a, uint32_t b)
{
    const struct tree_branch *branches = context;
    return COMPARE(branches[b].weight, branches[a].weight);
}

static void find_stops(struct flame_state *state)
{
    for (uint32_t id = 1; state->is_found && id < state->count;) {
        const struct tree_branch *branch = &state->branches[id];
        if (state->is_found[branch->node]) {
            array_push(&state->stops, id);
            state->found_total += branch->total;
        }
        id = state->is_found[branch->node] ? branch->end : id + 1;
    }
    sort_ids(state->stops.items, state->stops.count, by_weight, state->branches);
}

static void find_starts(struct flame_state *state)
{
    state->starts = allocate_zeroed(state->count, sizeof *state->starts);
    for (size_t id = 0; id < state->count; id++) {
        double next = state->starts[id];
        for (size_t child = id + 1; child < state->branches[id].end;
             child = state->branches[child].end) {
            state->starts[child] = next;
            next += state->branches[child].weight;
        }
        state->is_pruned |= state->branches[id].pruned_count != 0;
    }
}

/* The branch with the same callers as one of another graph, less those that are no longer there. */
static size_t counterpart(const struct pane *pane, const struct pane *other, size_t id)
{
    const struct flame_state *state = state_of(pane), *old = state_of(other);
    AUTO_FREE id_array path = {0};
    for (; id; id = old->branches[id].parent)
        array_push(&path, old->branches[id].node);
    size_t at = 0;
    while (path.count) {
        const struct node *wanted = &other->slice->nodes->items[path.items[--path.count]];
        size_t child = at + 1;
        while (child < state->branches[at].end &&
               !is_same_row(&pane->slice->nodes->items[state->branches[child].node], wanted))
            child = state->branches[child].end;
        at = child < state->branches[at].end ? child : at;
    }
    return at;
}

static size_t heaviest_box_of(const struct pane *pane, uint32_t node)
{
    const struct flame_state *state = state_of(pane);
    size_t best = 0;
    for (size_t id = 1; id < state->count; id++)
        if (state->branches[id].node == node &&
            (!best || state->branches[id].weight > state->branches[best].weight))
            best = id;
    return best;
}

/* On the subject if it can be read there; else where the stacks first part. */
static void place_first_cursor(struct pane *pane)
{
    const double trunk_share = 0.9;
    const struct tree_branch *branches = state_of(pane)->branches;
    size_t at = heaviest_box_of(pane, pane_subject(pane)), above = (size_t)pane->page / 2;
    if (!at || box_of(pane, at).width < LEGIBLE) {
        above = CONTEXT;
        for (at = 0; at + 1 < branches[at].end &&
                     branches[at + 1].weight >= trunk_share * branches[0].weight;)
            at++;
    }
    pane->place.cursor = at;
    pane->place.top = branches[at].depth - MIN(branches[at].depth, above);
}

static struct error *build_flame(struct pane *pane, const struct pane *previous)
{
    struct flame_state *state = state_of(pane);
    struct pane_place *place = &pane->place;
    const struct call_tree *tree = &pane->study->trees[place->inverted];
    if (pane->slice->view->options.mean)
        return error_create("a flame graph needs values that add up, which means do not");
    state->branches = tree->branches.items;
    state->count = tree->branches.count;
    if (state->count < 2)
        return error_create("nothing has a cost, so there is no flame graph");
    pane->report.slice = study_stacks(pane->study);
    warnings_append(&pane->notes, &pane->study->tree_warnings);
    find_starts(state);
    TRY(pane_search(pane, &state->is_found));
    find_stops(state);
    if (place->is_placed)
        return NULL;
    place->zoom = 0;
    if (previous && previous->kind == pane->kind && previous->place.inverted == place->inverted) {
        place->zoom = counterpart(pane, previous, previous->place.zoom);
        place->cursor = counterpart(pane, previous, previous->place.cursor);
    } else {
        place_first_cursor(pane);
    }
    return NULL;
}

static struct look look_of(const struct pane *pane, size_t id)
{
    const struct flame_state *state = state_of(pane);
    const struct tree_branch *branch = &state->branches[id];
    if (id == pane->place.cursor)
        return (struct look){.bold = true, .selected = screen_has_color()};
    if (id && state->is_found && state->is_found[branch->node])
        return (struct look){.fill = FOUND_COLOR};
    if (!id || id < pane->place.zoom)
        return (struct look){.fill = NEUTRAL_COLOR};
    return (struct look){.fill = slice_is_change(pane->slice)
                                     ? change_color(branch->total / branch->weight)
                                     : node_color(pane->slice, branch->node)};
}

/* Its first column tells a box from its neighbour, and marks it where colour cannot. */
static const char *edge_of(const struct pane *pane, size_t id)
{
    const struct flame_state *state = state_of(pane);
    if (id == pane->place.cursor)
        return "▸";
    if (id && state->is_found && state->is_found[state->branches[id].node])
        return "*";
    double change =
        slice_is_change(pane->slice) && !screen_has_color() ? state->branches[id].total : 0;
    if (change == 0)
        return "▏";
    return change > 0 ? "+" : "-";
}

static void draw_box(const struct pane *pane, size_t id, const struct short_names *names,
                     struct box_labels *labels)
{
    const struct tree_branch *branch = &state_of(pane)->branches[id];
    struct strip box = box_of(pane, id);
    box.row = pane->area.row + 1 + (int)(branch->depth - pane->place.top);
    size_t room = (size_t)box.width - 1;
    struct text name = text_of("all");
    if (id) {
        box_labels_set(labels, pane->slice, names, branch->node);
        name = text_of(labels->forms[0]);
        for (size_t i = 1; i < LABEL_FORMS && display_width(name) > room; i++)
            name = labels->forms[i] ? text_of(labels->forms[i]) : name;
    }
    AUTO(buffer_deinit) struct buffer fitted = {0};
    if (room > 3 || display_width(name) <= room)
        fit_name(&fitted, name, room);
    AUTO_FREE char *label = string_format("%s%s", edge_of(pane, id), buffer_string(&fitted));
    screen_put(box, text_of(label), look_of(pane, id));
}

/* Fills `boxes` with the branches that have a column, depth first. Returns the deepest level. */
static size_t find_boxes(const struct pane *pane, id_array *boxes)
{
    const struct flame_state *state = state_of(pane);
    size_t deepest = 0;
    for (uint32_t id = 0; id < state->count;) {
        bool has_box = box_of(pane, id).width > 0;
        if (has_box) {
            array_push(boxes, id);
            deepest = MAX(deepest, state->branches[id].depth);
        }
        id = has_box ? id + 1 : state->branches[id].end;
    }
    return deepest;
}

static void scroll_to_cursor(struct pane *pane, size_t deepest)
{
    struct pane_place *place = &pane->place;
    pane->page = MAX(pane->area.rows - 1, 1);
    size_t page = (size_t)pane->page, context = MIN(CONTEXT, (page - 1) / 2);
    size_t depth = state_of(pane)->branches[place->cursor].depth;
    place->top = MIN(place->top, depth - MIN(depth, context));
    place->top = MAX(place->top + page, depth + context + 1) - page;
    place->top = MIN(place->top, deepest + 1 - MIN(deepest + 1, page));
}

static void draw_legend(const struct pane *pane, size_t deepest)
{
    const struct flame_state *state = state_of(pane);
    AUTO(buffer_deinit) struct buffer line = {0};
    if (state->is_found) {
        AUTO_FREE char *share = string_format(
            "found %s%s · ", state->is_pruned && !slice_is_change(pane->slice) ? "at least " : "",
            percent_format(state->found_total, pane->slice->whole).text);
        style_text(&line, &pane->options, STYLE_BOLD, share);
    }
    style_begin(&line, &pane->options, STYLE_DIM);
    buffer_puts(&line, pane->place.inverted ? "callers below" : "callees below");
    if (deepest >= (size_t)pane->page)
        buffer_printf(&line, " · depth %zu to %zu of %zu", pane->place.top,
                      pane->place.top + (size_t)pane->page - 1, deepest);
    if (pane->place.zoom)
        buffer_puts(&line, " · zoomed");
    if (slice_is_change(pane->slice))
        buffer_puts(&line,
                    screen_has_color() ? " · orange grew, blue shrank" : " · + grew, - shrank");
    rows_draw_heading(pane, 0, text_in(&line));
}

static void draw_flame(struct pane *pane)
{
    const struct flame_state *state = state_of(pane);
    while (pane->place.cursor && !box_of(pane, pane->place.cursor).width) /* after a resize */
        pane->place.cursor = state->branches[pane->place.cursor].parent;
    AUTO_FREE id_array boxes = {0};
    size_t deepest = find_boxes(pane, &boxes);
    scroll_to_cursor(pane, deepest);
    draw_legend(pane, deepest);

    AUTO_FREE id_array shown = {0};
    AUTO_FREE id_array nodes = {0};
    array_each (id, &boxes) {
        size_t depth = state->branches[*id].depth;
        if (depth < pane->place.top || depth >= pane->place.top + (size_t)pane->page)
            continue;
        array_push(&shown, *id);
        if (*id)
            array_push(&nodes, state->branches[*id].node);
    }
    AUTO(short_names_deinit) struct short_names names;
    short_names_init(&names, pane->slice, IDS_OF(&nodes), 0);
    AUTO(box_labels_deinit) struct box_labels labels = {0};
    array_each (id, &shown)
        draw_box(pane, *id, &names, &labels);
}

static void describe_box(const struct pane *pane, struct buffer *out)
{
    const struct tree_branch *branch = &state_of(pane)->branches[pane->place.cursor];
    buffer_printf(out, "%s%s (%s) · ", pane->report.slice->basis == BASIS_ESTIMATED ? "~" : "",
                  report_quantity(&pane->report, branch->total).text,
                  percent_format(branch->total, pane->slice->whole).text);
    if (branch->self != 0 && !pane->place.inverted)
        buffer_printf(out, "self %s · ", report_quantity(&pane->report, branch->self).text);
    if (branch->inlined)
        buffer_puts(out, "inlined · ");
    if (branch->depth)
        pane_describe_node(pane, branch->node, out);
    else
        buffer_puts(out, "all");
}

static uint32_t selected_box(const struct pane *pane, const char **file, uint32_t *line)
{
    *file = NULL;
    *line = 0;
    return state_of(pane)->branches[pane->place.cursor].node;
}

static void move_sideways(struct pane *pane, bool rightward)
{
    const struct tree_branch *branches = state_of(pane)->branches;
    AUTO_FREE id_array boxes = {0};
    find_boxes(pane, &boxes);
    size_t from = pane->place.cursor;
    for (size_t i = 0; i < boxes.count; i++) {
        size_t id = boxes.items[rightward ? boxes.count - 1 - i : i];
        if (branches[id].depth == branches[from].depth && (rightward ? id > from : id < from))
            pane->place.cursor = id;
    }
}

/* Up to callers if `levels` is negative, else down along the widest boxes. */
static void move_vertically(struct pane *pane, int levels)
{
    const struct tree_branch *branches = state_of(pane)->branches;
    size_t *cursor = &pane->place.cursor;
    for (; levels < 0 && *cursor; levels++)
        *cursor = branches[*cursor].parent;
    for (; levels > 0 && *cursor + 1 < branches[*cursor].end; levels--) {
        size_t child = *cursor + 1;
        while (child < branches[*cursor].end && !box_of(pane, child).width)
            child = branches[child].end;
        if (child == branches[*cursor].end)
            break;
        *cursor = child;
    }
}

static void visit_stop(struct pane *pane, bool is_forward)
{
    const id_array *stops = &state_of(pane)->stops;
    if (!stops->count)
        return;
    size_t at = 0;
    while (at < stops->count && stops->items[at] != pane->place.cursor)
        at++;
    size_t next = is_forward ? at + (at < stops->count) : at + stops->count - 1;
    pane->place.cursor = stops->items[next % stops->count];
    if (!is_inside(state_of(pane), pane->place.cursor, pane->place.zoom))
        pane->place.zoom = 0;
    reveal_cursor(pane);
}

static enum reaction zoom_or_open(struct pane *pane, struct pane_place *next)
{
    size_t depth = state_of(pane)->branches[next->cursor].depth;
    if (next->zoom != next->cursor) {
        next->zoom = next->cursor;
        next->top = depth - MIN(depth, CONTEXT);
        return GOES_ON;
    }
    pane_pass_selection(pane, next);
    return depth ? go_to(next, PANE_CALLS) : TAKEN;
}

static enum reaction take_flame_key(struct pane *pane, int key, struct pane_move *move)
{
    if (key == PRESS_LEFT || key == PRESS_RIGHT)
        move_sideways(pane, key == PRESS_RIGHT);
    else if (key == PRESS_UP || key == PRESS_DOWN)
        move_vertically(pane, key == PRESS_UP ? -1 : 1);
    else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN || key == ' ')
        move_vertically(pane, key == PRESS_PAGE_UP ? -pane->page : pane->page);
    else if (key == PRESS_HOME || key == PRESS_END)
        move_vertically(pane, key == PRESS_HOME ? -INT32_MAX : INT32_MAX);
    else if (key == 'n' || key == 'N' || key == PRESS_TAB || key == PRESS_BACK_TAB)
        visit_stop(pane, key == 'n' || key == PRESS_TAB);
    else if (key == PRESS_ENTER)
        return zoom_or_open(pane, &move->next);
    else if (key != 'i')
        return NOT_TAKEN;
    if (key != 'i')
        return TAKEN;
    pane_pass_selection(pane, &move->next);
    move->next.inverted = !move->next.inverted;
    return go_to(&move->next, PANE_FLAME);
}

static void deinit_flame(struct pane *pane)
{
    free(state_of(pane)->starts);
    free(state_of(pane)->is_found);
    free(state_of(pane)->stops.items);
}

const struct pane_kind flame_pane = {
    "flame",
    "Enter=zoom|Esc=back|i=invert|/=search|f=focus|h=hide|n=next found|a=annotate|m=metric",
    PART_TREE,
    .state_size = sizeof(struct flame_state),
    .build = build_flame,
    .draw = draw_flame,
    .take_key = take_flame_key,
    .describe = describe_box,
    .selected = selected_box,
    .deinit = deinit_flame,
};
