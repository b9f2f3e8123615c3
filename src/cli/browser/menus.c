/* The panes that lie over another: two lists to choose from, and two texts to read. */
#include "analysis/view/thread_frames.h"
#include "base/escape.h"
#include "cli/browser/rows.h"
#include "reports/style.h"

enum { NAME_WIDTH = 24, TOTAL_WIDTH = 12, KEY_WIDTH = 13 };

static void add_choice(struct pane *pane, uint32_t item, const char *name, bool is_chosen)
{
    AUTO(buffer_deinit) struct buffer escaped = {0};
    escape_plain(&escaped, name);
    if (is_chosen && !pane->place.is_placed)
        pane->place.cursor = pane->rows.count;
    array_push(&pane->rows, (struct pane_row){NO_ID, item});
    buffer_puts(&pane->text, is_chosen ? " • " : "   ");
    style_cell(&pane->text, &pane->options, STYLE_PLAIN, buffer_string(&escaped), -NAME_WIDTH);
}

static struct error *build_metrics(struct pane *pane, const struct pane *previous)
{
    (void)previous;
    const struct profile *profile = pane->slice->profile;
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        const struct metric *metric = &profile->metrics.items[id];
        add_choice(pane, id, metric->name, id == pane->slice->metric);
        struct quantity total =
            quantity_format(samples_total(&profile->samples, id), metric->unit, pane->options.unit);
        style_cell(&pane->text, &pane->options, STYLE_PLAIN, total.text, TOTAL_WIDTH);
        buffer_putc(&pane->text, '\n');
    }
    rows_from_text(pane);
    return NULL;
}

static struct error *build_granularities(struct pane *pane, const struct pane *previous)
{
    for (enum granularity by = BY_FUNCTION; by <= BY_PROCESS; by++) {
        if (is_by_thread(by) && !names_threads(pane->slice->profile, by))
            continue;
        add_choice(pane, by, granularity_name(by), by == previous->study->key.by);
        buffer_putc(&pane->text, '\n');
    }
    rows_from_text(pane);
    return NULL;
}

static void draw_choices(struct pane *pane)
{
    AUTO(buffer_deinit) struct buffer title = {0};
    style_text(&title, &pane->options, STYLE_BOLD, pane->kind->name);
    size_t count = rows_scroll(pane, 1);
    rows_draw_heading(pane, 0, text_in(&title));
    for (size_t row = pane->place.top; row < pane->place.top + count; row++)
        rows_draw(pane, row, pane->lines.items[row], 0);
}

static enum reaction take_metric_key(struct pane *pane, int key, struct pane_move *move)
{
    if (key != PRESS_ENTER)
        return rows_take_key(pane, key);
    struct keepsakes *kept = &pane->workshop->kept;
    struct choices *choices = choices_copy(kept, move->next.choices);
    choices->metric =
        keep_string(kept, pane->slice->profile->metrics.items[pane->place.cursor].name);
    move->next.choices = choices;
    return GOES_ON;
}

static enum reaction take_granularity_key(struct pane *pane, int key, struct pane_move *move)
{
    if (key != PRESS_ENTER)
        return rows_take_key(pane, key);
    struct pane_place *next = &move->next;
    enum granularity by = pane->rows.items[pane->place.cursor].item;
    if (is_by_thread(by)) {
        next->threads_by = by;
        return go_to(next, next->pane == PANE_TIME ? PANE_TIME : PANE_THREADS);
    }
    next->by = by;
    return go_to(next, next->pane == PANE_FLAME ? PANE_FLAME : PANE_TABLE);
}

static const struct {
    const char *keys, *meaning; /* without keys, a heading */
} help[] = {
    {NULL, "Moving"},
    {"↑ ↓  k j", "by a row; also PgUp, PgDn, Space, Home, End, g and G"},
    {"Enter  →", "deeper: callers and callees, then source, then instructions"},
    {"Esc  ←", "back, which also undoes a filter, search or zoom; or Backspace"},
    {"1 … 7", "the tab of that number, on the function under the cursor"},
    {"c  s  a  t", "its calls, source and annotated instructions; the threads"},
    {"/", "search: names, files and modules; in a listing, its text"},
    {"e", "expand the name under the cursor"},
    {"q  Ctrl-C", "quit"},
    {NULL, "Counting"},
    {"f  h  x", "focus on, hide or ignore what the cursor is on"},
    {"F  H  X  T", "type a pattern for those, or a range of time such as 1..2.5"},
    {"u", "clear every filter"},
    {"m  b  o", "choose the metric; what a row stands for; the table's order"},
    {"w", "the warnings about this profile"},
    {NULL, "In source and instructions"},
    {"n  N  Tab", "the next hottest line or the one before, or what was found"},
    {"<  >", "scroll sideways"},
    {"Enter", "follow a jump or a call"},
    {NULL, "In the flame graph"},
    {"← → ↑ ↓", "the next box, the caller, the widest callee"},
    {"Enter", "zoom in; once more for callers and callees"},
    {"i", "invert: start from where the cost is"},
    {"n  N", "the next widest box that was found, or the one before"},
    {NULL, "In the timeline"},
    {"← →  < >", "move by one step, or by ten"},
    {"Space", "start a range, which Enter then keeps"},
    {"Enter", "otherwise, keep the phase or thread under the cursor"},
};

static struct error *build_help(struct pane *pane, const struct pane *previous)
{
    (void)previous;
    for (size_t i = 0; i < COUNT_OF(help); i++) {
        if (help[i].keys) {
            buffer_puts(&pane->text, "  ");
            style_cell(&pane->text, &pane->options, STYLE_COOL, help[i].keys, -KEY_WIDTH);
        }
        style_text(&pane->text, &pane->options, help[i].keys ? STYLE_PLAIN : STYLE_BOLD,
                   help[i].meaning);
        buffer_putc(&pane->text, '\n');
    }
    rows_from_text(pane);
    return NULL;
}

static void add_warnings(struct pane *pane, const struct warnings *warnings)
{
    array_each (warning, &warnings->list) {
        AUTO(buffer_deinit) struct buffer line = {0};
        buffer_puts(&line, warning->code ? "warning: " : "note: ");
        escape_plain(&line, warning->message);
        if (warning->code)
            buffer_printf(&line, " [%s]", warning_code_name(warning->code));
        write_wrapped(&pane->text, text_in(&line), (size_t)pane->area.columns);
        buffer_putc(&pane->text, '\n');
    }
}

static struct error *build_warnings(struct pane *pane, const struct pane *previous)
{
    add_warnings(pane, pane->workshop->warnings);
    add_warnings(pane, &previous->notes);
    if (!pane->text.size)
        buffer_puts(&pane->text, "There are no warnings.\n");
    rows_from_text(pane);
    return NULL;
}

static void draw_text(struct pane *pane)
{
    size_t page = (size_t)pane->area.rows, count = pane->lines.count;
    size_t top = pane->place.top = MIN(pane->place.top, count - MIN(count, page));
    for (size_t i = 0; i < page && top + i < count; i++)
        rows_draw_heading(pane, (int)i, pane->lines.items[top + i]);
}

static void describe_text(const struct pane *pane, struct buffer *out)
{
    size_t end = pane->place.top + (size_t)pane->area.rows;
    if (end < pane->lines.count)
        buffer_printf(out, "↓ %zu more lines", pane->lines.count - end);
}

static enum reaction take_text_key(struct pane *pane, int key, struct pane_move *move)
{
    (void)move;
    size_t *top = &pane->place.top, page = (size_t)pane->area.rows;
    if (key == PRESS_UP || key == PRESS_PAGE_UP)
        *top -= MIN(*top, key == PRESS_UP ? 1 : page);
    else if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN || key == ' ')
        *top += key == PRESS_DOWN ? 1 : page;
    else if (key == PRESS_HOME || key == PRESS_END)
        *top = key == PRESS_HOME ? 0 : pane->lines.count;
    else
        return NOT_TAKEN;
    return TAKEN;
}

const struct pane_kind metrics_pane = {"Count which metric?", "Enter=choose|Esc=close",
                                       .build = build_metrics, .draw = draw_choices,
                                       .take_key = take_metric_key};
const struct pane_kind granularities_pane = {"A row for each what?", "Enter=choose|Esc=close",
                                             .build = build_granularities, .draw = draw_choices,
                                             .take_key = take_granularity_key};
const struct pane_kind help_pane = {"keys",
                                    "↑ ↓=scroll|Esc=close",
                                    .build = build_help,
                                    .draw = draw_text,
                                    .take_key = take_text_key,
                                    .describe = describe_text};
const struct pane_kind warnings_pane = {
    "warnings",        "↑ ↓=scroll|Esc=close",    .fits_area = true,        .build = build_warnings,
    .draw = draw_text, .take_key = take_text_key, .describe = describe_text};
