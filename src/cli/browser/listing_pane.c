/* The listings of `list` and `disasm`, with a cursor that knows lines, jumps and calls. */
#include <math.h>

#include "base/containers/sort.h"
#include "base/escape.h"
#include "base/files.h"
#include "cli/browser/rows.h"
#include "reports/listing/disasm.h"
#include "reports/listing/list.h"
#include "reports/short_names.h"

/* The first title and column names stay above the list. */
enum { HEADINGS = 2, SHIFT_STEP = 8 };

struct listing_state {
    uint32_t node;
    size_t bytes_read, lines_read;   /* of the text, while it is written */
    ARRAY(struct listing_row) spots; /* a row's `item` is one of these, or NO_ID */
    struct string_pool strings;
    id_array stops; /* the rows that `n` visits: what the search found, or the hottest first */
    struct text headings[HEADINGS]; /* by kind of row */
};

static const struct listing_row *spot_of(const struct pane *pane, size_t row)
{
    const struct listing_state *state = pane->state;
    uint32_t item = row < pane->rows.count ? pane->rows.items[row].item : NO_ID;
    return item == NO_ID ? NULL : &state->spots.items[item];
}

static const char *keep(struct listing_state *state, const char *string)
{
    return string ? string_pool_add(&state->strings, text_of(string)) : NULL;
}

/* Gives the row that is being written its spot, and those before it plain rows. */
static void note_row(void *context, struct listing_row row)
{
    struct pane *pane = context;
    struct listing_state *state = pane->state;
    for (; state->bytes_read < pane->text.size; state->bytes_read++)
        state->lines_read += pane->text.data[state->bytes_read] == '\n';
    while (pane->rows.count < state->lines_read)
        array_push(&pane->rows, (struct pane_row){NO_ID, NO_ID, .is_inert = true});
    row.file = keep(state, row.file);
    row.host_file = keep(state, row.host_file);
    row.inlined_function = keep(state, row.inlined_function);
    row.target_name = keep(state, row.target_name);
    array_push(&pane->rows, (struct pane_row){NO_ID, (uint32_t)state->spots.count,
                                              .is_inert = row.kind < ROW_OF_LINE});
    array_push(&state->spots, row);
}

static int by_heat(const void *context, uint32_t a, uint32_t b)
{
    return COMPARE(fabs(spot_of(context, b)->cost.total), fabs(spot_of(context, a)->cost.total));
}

static bool line_holds(struct text line, const char *search)
{
    AUTO(buffer_deinit) struct buffer plain = {0};
    while (line.length) {
        struct text run = text_take_until(&line, '\033');
        buffer_add(&plain, run.data, run.length);
        text_take_until(&line, 'm');
    }
    return strcasestr(buffer_string(&plain), search) != NULL;
}

static void find_stops(struct pane *pane)
{
    struct listing_state *state = pane->state;
    const char *search = pane->place.search;
    for (uint32_t row = 0; row < pane->rows.count; row++)
        if (!pane->rows.items[row].is_inert && (search ? line_holds(pane->lines.items[row], search)
                                                       : spot_of(pane, row)->cost.total != 0))
            array_push(&state->stops, row);
    if (!search)
        sort_ids(state->stops.items, state->stops.count, by_heat, pane);
}

static bool is_same_place(const char *file, uint32_t line, const struct pane_subject *subject)
{
    return line && line == subject->line && file && subject->file &&
           strcmp(path_base(file), path_base(subject->file)) == 0;
}

/* 2 for the line that was asked for; 1 for the subject's code within another function's. */
static int closeness(const struct pane *pane, const struct listing_row *spot)
{
    const struct pane_subject *subject = &pane->place.subject;
    if (is_same_place(spot->file, spot->line, subject) ||
        is_same_place(spot->host_file, spot->host_line, subject))
        return 2;
    return spot->inlined_function && spot->cost.total != 0 &&
           strcmp(spot->inlined_function, subject->function.name) == 0;
}

static size_t opening_row(const struct pane *pane)
{
    const struct listing_state *state = pane->state;
    array_each (row, &state->stops)
        if (pane->place.search && *row >= pane->place.cursor)
            return *row;
    if (pane->place.search)
        return state->stops.count ? state->stops.items[0] : pane->place.cursor;
    size_t best = SIZE_MAX;
    for (uint32_t row = 0; row < pane->rows.count; row++) {
        if (pane->rows.items[row].is_inert)
            continue;
        int order = best == SIZE_MAX ? 1
                                     : closeness(pane, spot_of(pane, row)) -
                                           closeness(pane, spot_of(pane, best));
        if (order > 0 || (!order && by_heat(pane, row, (uint32_t)best) < 0))
            best = row;
    }
    return best == SIZE_MAX ? 0 : best;
}

static void lift_headings(struct pane *pane)
{
    struct listing_state *state = pane->state;
    size_t lifted = 0;
    for (size_t row = 0; row < pane->rows.count && !state->headings[ROW_OF_COLUMNS].data; row++) {
        if (spot_of(pane, row)) {
            state->headings[spot_of(pane, row)->kind] = pane->lines.items[row];
            lifted = row + 1;
        }
    }
    rows_drop_first(pane, lifted);
}

static struct error *build_listing(struct pane *pane, const struct pane *previous)
{
    (void)previous;
    struct listing_state *state = pane->state;
    TRY(pane_require_subject(pane, &state->node));
    AUTO(buffer_deinit) struct buffer name = {0};
    write_short_name(&name, pane->slice->nodes->items[state->node].name, DROP_BOTH);
    pane->options.pattern = keep(state, buffer_string(&name));
    pane->options.sort = SORT_DEFAULT;
    AUTO(listing_deinit) struct listing listing;
    TRY(listing_init_for(&listing, &pane->report, &pane->study->costs, state->node, &pane->text));
    listing.observer = (struct listing_observer){note_row, pane};
    TRY(pane->kind == &source_pane ? list_one_function(&listing, &pane->study->lines)
                                   : disasm_one_function(&listing));
    rows_from_text(pane);
    lift_headings(pane);
    find_stops(pane);
    if (pane->place.is_placed)
        rows_place(pane, pane->place.cursor);
    else
        rows_center(pane, opening_row(pane));
    return NULL;
}

/* The row where the jump under the cursor lands, or SIZE_MAX. */
static size_t landing_row(const struct pane *pane)
{
    const struct listing_row *jump = spot_of(pane, pane->place.cursor);
    for (size_t row = 0; jump && jump->target && row < pane->rows.count; row++) {
        const struct listing_row *spot = spot_of(pane, row);
        if (spot && spot->kind == ROW_OF_INSTRUCTION && spot->address == jump->target &&
            spot->module == jump->module)
            return row;
    }
    return SIZE_MAX;
}

static void draw_jump(const struct pane *pane, size_t row, size_t landing)
{
    size_t cursor = pane->place.cursor, first = MIN(cursor, landing), last = MAX(cursor, landing);
    if (landing == SIZE_MAX || row < first || row > last)
        return;
    const char *part = "│";
    if (row == first)
        part = row == landing ? "┌→" : "┌─";
    else if (row == last)
        part = row == landing ? "└→" : "└─";
    screen_put((struct strip){pane->area.row + HEADINGS + (int)(row - pane->place.top),
                              spot_of(pane, cursor)->margin, (int)display_width(text_of(part))},
               text_of(part), (struct look){.bold = true, .selected = row == cursor});
}

static struct text heading_above(const struct pane *pane, size_t row, enum listing_row_kind kind)
{
    struct text heading = ((struct listing_state *)pane->state)->headings[kind];
    for (size_t at = 0; at < row; at++)
        if (spot_of(pane, at) && spot_of(pane, at)->kind == kind)
            heading = pane->lines.items[at];
    return heading;
}

static void draw_listing(struct pane *pane)
{
    size_t count = rows_scroll(pane, HEADINGS), top = pane->place.top;
    rows_draw_heading(pane, 0, heading_above(pane, top, ROW_OF_TITLE));
    rows_draw_heading(pane, 1, heading_above(pane, top, ROW_OF_COLUMNS));
    size_t landing = landing_row(pane);
    for (size_t row = top; row < top + count; row++) {
        const struct listing_row *spot = spot_of(pane, row);
        rows_draw(pane, row, pane->lines.items[row], spot ? spot->margin : 0);
        draw_jump(pane, row, landing);
    }
}

static void describe_spot(const struct pane *pane, struct buffer *out)
{
    const struct listing_state *state = pane->state;
    const struct listing_row *spot = spot_of(pane, pane->place.cursor);
    if (pane->place.search)
        buffer_printf(out, "%zu found · ", state->stops.count);
    if (!spot)
        return;
    double own = pane->study->costs.costs[state->node].total, whole = report_whole(&pane->report);
    if (spot->cost.total != 0 && whole != 0) {
        const char *mark = pane->slice->basis == BASIS_ESTIMATED ? "~" : "";
        if (spot->kind == ROW_OF_LINE)
            buffer_printf(out, "%s%s of the function, ", mark,
                          percent_format(spot->cost.total, own).text);
        buffer_printf(out, "%s%s of all · ", mark, percent_format(spot->cost.total, whole).text);
    }
    if (spot->file && spot->line) {
        escape_plain(out, path_base(spot->file));
        buffer_printf(out, ":%u", spot->line);
    } else {
        buffer_puts(out, "no line");
    }
    if (spot->inlined_function) {
        buffer_puts(out, " · inlined ");
        write_short_name(out, spot->inlined_function, DROP_BOTH);
    }
}

static uint32_t selected_function(const struct pane *pane, const char **file, uint32_t *line)
{
    const struct listing_state *state = pane->state;
    const struct listing_row *spot = spot_of(pane, pane->place.cursor);
    if (spot) {
        bool is_own = !spot->inlined_function ||
                      strcmp(spot->inlined_function, pane->place.subject.function.name) == 0;
        *file = is_own ? spot->file : spot->host_file;
        *line = is_own ? spot->line : spot->host_line;
    }
    return state->node;
}

static void visit_stop(struct pane *pane, bool is_forward)
{
    const id_array *stops = &((struct listing_state *)pane->state)->stops;
    if (!stops->count)
        return;
    size_t at = 0, cursor = pane->place.cursor;
    while (at < stops->count &&
           (pane->place.search ? stops->items[at] < cursor : stops->items[at] != cursor))
        at++;
    bool is_on_stop = at < stops->count && stops->items[at] == cursor;
    rows_center(
        pane, stops->items[(is_forward ? at + is_on_stop : at + stops->count - 1) % stops->count]);
}

/* The function of that name that has a cost: in the same module, if there are several. */
static uint32_t find_callee(const struct pane *pane, const char *target)
{
    const struct nodes *nodes = pane->slice->nodes;
    const char *module = nodes->items[((struct listing_state *)pane->state)->node].module;
    const char *offset = strstr(target, "+0x");
    struct text name = {target,
                        MIN(strcspn(target, "@"), offset ? (size_t)(offset - target) : SIZE_MAX)};
    uint32_t found = NO_ID;
    for (uint32_t id = 0; id < nodes->count; id++)
        if (pane->study->costs.costs[id].present && text_is(name, nodes->items[id].name) &&
            (found == NO_ID || nodes->items[id].module == module))
            found = id;
    return found;
}

static enum reaction follow_instruction(struct pane *pane, struct pane_move *move)
{
    const struct listing_row *spot = spot_of(pane, pane->place.cursor);
    size_t landing = landing_row(pane);
    if (landing != SIZE_MAX) {
        move->next.cursor = landing;
        return GOES_ON;
    }
    if (!spot || !spot->target_name)
        return TAKEN;
    uint32_t callee = find_callee(pane, spot->target_name);
    if (callee == NO_ID) {
        move->error = error_create("%s has no cost here", spot->target_name);
        return TAKEN;
    }
    move->next.subject = pane_subject_of(pane, callee);
    return go_to(&move->next, PANE_CODE);
}

static enum reaction take_listing_key(struct pane *pane, int key, struct pane_move *move)
{
    if (key == 'n' || key == 'N' || key == PRESS_TAB || key == PRESS_BACK_TAB) {
        visit_stop(pane, key == 'n' || key == PRESS_TAB);
    } else if (key == '<' || key == '>') {
        pane->place.shift = MAX(pane->place.shift + (key == '>' ? SHIFT_STEP : -SHIFT_STEP), 0);
    } else if (key == PRESS_ENTER && pane->kind == &code_pane) {
        return follow_instruction(pane, move);
    } else if (key == PRESS_ENTER) {
        pane_pass_selection(pane, &move->next);
        return go_to(&move->next, PANE_CODE);
    } else {
        return rows_take_key(pane, key);
    }
    return TAKEN;
}

static void deinit_listing(struct pane *pane)
{
    struct listing_state *state = pane->state;
    free(state->spots.items);
    free(state->stops.items);
    string_pool_deinit(&state->strings);
}

const struct pane_kind source_pane = {
    "source",
    "Enter=instructions|Esc=back|n=next hottest|/=search|< >=scroll|m=metric",
    PART_LINES,
    .is_of_subject = true,
    .state_size = sizeof(struct listing_state),
    .build = build_listing,
    .draw = draw_listing,
    .take_key = take_listing_key,
    .describe = describe_spot,
    .selected = selected_function,
    .deinit = deinit_listing,
};

const struct pane_kind code_pane = {
    "instructions",
    "Enter=follow jump or call|Esc=back|n=next hottest|/=search|< >=scroll|m=metric",
    .is_of_subject = true,
    .state_size = sizeof(struct listing_state),
    .build = build_listing,
    .draw = draw_listing,
    .take_key = take_listing_key,
    .describe = describe_spot,
    .selected = selected_function,
    .deinit = deinit_listing,
};
