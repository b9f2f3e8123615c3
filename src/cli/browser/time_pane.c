/* The lanes and phases of `timeline`, in which to choose a part of the run. */
#include "cli/browser/rows.h"
#include "model/time_range.h"
#include "reports/timeline/axis.h"
#include "reports/timeline/timeline.h"

/* The report's heading is the browser's own, and its axis stays above the list. */
enum { HEADING_LINES = 2, BIG_STRIDE = 10 };

struct time_state {
    struct timeline_layout layout;
    struct text axis;
    size_t step;   /* under the cursor */
    size_t anchor; /* the other end of what is being marked */
    bool is_marking;
};

static struct time_state *state_of(const struct pane *pane)
{
    return pane->state;
}

static size_t step_at(const struct time_grid *grid, int64_t time)
{
    return MIN((size_t)(MAX(time - grid->begin, 0) / grid->step), grid->steps - 1);
}

/* After a resize the steps are others, but the times are the same. */
static void carry_cursor(struct time_state *state, const struct time_state *old)
{
    const struct time_grid *grid = &state->layout.grid;
    state->is_marking = old->is_marking;
    state->step = step_at(grid, time_grid_edge(&old->layout.grid, old->step));
    state->anchor = step_at(grid, time_grid_edge(&old->layout.grid, old->anchor));
}

static struct error *build_time(struct pane *pane, const struct pane *previous)
{
    struct time_state *state = state_of(pane);
    struct timeline_layout *layout = &state->layout;
    if (pane->slice->view->options.mean)
        return error_create("a timeline needs values that add up, which means do not");
    pane->options.width = (size_t)pane->area.columns;
    pane->options.rows = (size_t)MAX(pane->area.rows / 2, 1);
    struct report report = pane->report;
    report.settings = &(struct timeline_settings){.layout = layout};
    TRY(report_timeline(&report, &pane->text));
    rows_from_text(pane);
    state->axis = pane->lines.items[HEADING_LINES - 1];
    rows_drop_first(pane, HEADING_LINES);
    for (size_t i = 0; i < layout->lanes.count; i++)
        pane->rows.items[i] = (struct pane_row){layout->lanes.items[i], NO_ID};
    size_t first_phase = pane->rows.count - layout->phases.count;
    for (uint32_t i = 0; i < layout->phases.count; i++)
        pane->rows.items[first_phase + i] = (struct pane_row){NO_ID, i};
    rows_place(pane, pane->place.cursor);

    struct time_range chosen;
    TRY(time_range_parse(pane->place.choices->time, &chosen));
    state->step = step_at(&layout->grid, chosen.begin);
    if (previous && previous->kind == pane->kind)
        carry_cursor(state, state_of(previous));
    return NULL;
}

/* NULL if the cursor is on a lane. */
static const struct phase *selected_phase(const struct pane *pane)
{
    uint32_t item = pane->rows.items[pane->place.cursor].item;
    return item == NO_ID || state_of(pane)->is_marking ? NULL
                                                       : &state_of(pane)->layout.phases.items[item];
}

static struct time_range selected_range(const struct pane *pane)
{
    const struct time_state *state = state_of(pane);
    const struct phase *phase = selected_phase(pane);
    if (phase)
        return (struct time_range){phase->begin, phase->end};
    size_t other = state->is_marking ? state->anchor : state->step;
    return (struct time_range){time_grid_edge(&state->layout.grid, MIN(state->step, other)),
                               time_grid_edge(&state->layout.grid, MAX(state->step, other) + 1)};
}

/* As --time takes it. The caller frees it. */
static char *range_text(const struct pane *pane)
{
    const struct time_grid *grid = &state_of(pane)->layout.grid;
    struct time_range range = selected_range(pane);
    return string_format("%s..%s", seconds_format(range.begin, 1).text,
                         seconds_format(range.end, range.end == grid->end ? grid->step : 1).text);
}

static void draw_time(struct pane *pane)
{
    const struct time_state *state = state_of(pane);
    const struct timeline_layout *layout = &state->layout;
    size_t count = rows_scroll(pane, 2), top = pane->place.top;
    rows_draw_heading(pane, 0, state->axis);

    struct time_range range = selected_range(pane);
    size_t first = step_at(&layout->grid, range.begin),
           last = step_at(&layout->grid, range.end - 1);
    AUTO(buffer_deinit) struct buffer marker = {0};
    buffer_repeat(&marker, ' ', (ptrdiff_t)(layout->indent + first));
    for (size_t step = first; step <= last; step++)
        buffer_puts(&marker, step == state->step && !selected_phase(pane) ? "▼" : "━");
    rows_draw_heading(pane, 1, text_in(&marker));

    for (size_t row = top; row < top + count; row++) {
        bool is_lane = row < layout->lanes.count;
        struct strip strip = {pane->area.row + 2 + (int)(row - top), 0, pane->area.columns};
        struct look look = {.selected = row == pane->place.cursor};
        screen_put(strip, pane->lines.items[row], is_lane ? (struct look){0} : look);
        if (is_lane && look.selected)
            screen_select((struct strip){strip.row, 0, (int)layout->indent - 1});
        if (is_lane)
            screen_select(
                (struct strip){strip.row, (int)(layout->indent + first), (int)(last - first + 1)});
    }
}

static void describe_time(const struct pane *pane, struct buffer *out)
{
    AUTO_FREE char *range = range_text(pane);
    const char *advice = "Space starts a range here";
    if (state_of(pane)->is_marking || selected_phase(pane))
        advice = "Enter keeps this part of the run";
    else if (is_by_thread(pane->study->key.by))
        advice = "Space starts a range here; Enter keeps this lane";
    buffer_printf(out, "%s s · %s", range, advice);
}

static enum reaction choose(struct pane *pane, struct pane_move *move)
{
    struct keepsakes *kept = &pane->workshop->kept;
    struct choices *choices = choices_copy(kept, pane->place.choices);
    if (state_of(pane)->is_marking || selected_phase(pane)) {
        AUTO_FREE char *range = range_text(pane);
        choices->time = keep_string(kept, range);
    } else if (is_by_thread(pane->study->key.by)) {
        move->error =
            choose_thread(kept, choices, pane->slice, pane->study->key.by, pane_selected(pane));
    } else {
        return TAKEN;
    }
    move->next.choices = choices;
    move->next.subject = (struct pane_subject){0};
    return go_to(&move->next, PANE_TABLE);
}

static void move_by(struct pane *pane, ptrdiff_t steps)
{
    struct time_state *state = state_of(pane);
    ptrdiff_t last = (ptrdiff_t)state->layout.grid.steps - 1;
    if (selected_phase(pane)) {
        state->step = step_at(&state->layout.grid, selected_phase(pane)->begin);
        rows_place(pane, 0);
    }
    state->step = (size_t)MAX(MIN((ptrdiff_t)state->step + steps, last), 0);
}

static enum reaction take_time_key(struct pane *pane, int key, struct pane_move *move)
{
    struct time_state *state = state_of(pane);
    if (key == PRESS_ENTER)
        return choose(pane, move);
    if (key == PRESS_LEFT || key == PRESS_RIGHT) {
        move_by(pane, key == PRESS_LEFT ? -1 : 1);
    } else if (key == '<' || key == '>') {
        move_by(pane, key == '<' ? -BIG_STRIDE : BIG_STRIDE);
    } else if (key == PRESS_HOME || key == PRESS_END) {
        move_by(pane, key == PRESS_HOME ? -INT32_MAX : INT32_MAX);
    } else if (key == ' ' || (key == PRESS_ESCAPE && state->is_marking)) {
        move_by(pane, 0);
        state->is_marking = !state->is_marking;
        state->anchor = state->step;
    } else {
        return rows_take_key(pane, key);
    }
    return TAKEN;
}

static void deinit_time(struct pane *pane)
{
    free(state_of(pane)->layout.lanes.items);
    free(state_of(pane)->layout.phases.items);
}

const struct pane_kind time_pane = {
    "time",
    "← →=move|Space=mark|Enter=choose|Esc=back|< >=by ten|T=type a range|m=metric",
    .fits_area = true,
    .has_no_search = true,
    .state_size = sizeof(struct time_state),
    .build = build_time,
    .draw = draw_time,
    .take_key = take_time_key,
    .describe = describe_time,
    .deinit = deinit_time,
};
