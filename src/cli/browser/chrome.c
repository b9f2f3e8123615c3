#include "cli/browser/chrome.h"

#include "analysis/view/thread_frames.h"
#include "base/escape.h"
#include "cli/browser/rows.h"
#include "cli/browser/supply.h"
#include "reports/style.h"

enum { TOP_ROWS = 2, BOTTOM_ROWS = 2, FEWEST_ROWS = 8, FEWEST_COLUMNS = 30 };
enum { YELLOW = 3, CYAN = 6 };

struct area pane_area(const struct choices *choices)
{
    AUTO(buffer_deinit) struct buffer filters = {0};
    write_filters(&filters, choices);
    int row = TOP_ROWS + (filters.size > 0);
    return (struct area){row, MAX(screen_rows(), FEWEST_ROWS) - row - BOTTOM_ROWS,
                         MAX(screen_columns(), FEWEST_COLUMNS)};
}

static int width_of(const char *text)
{
    return (int)display_width(text_of(text));
}

/* Returns the columns that are left before it. */
static int put_at_right(int row, const char *text, struct look look)
{
    int width = width_of(text), column = MAX(screen_columns() - width, 0);
    screen_put((struct strip){row, column, width}, text_of(text), look);
    return width ? column - 2 : column;
}

static void draw_heading(const struct pane *pane)
{
    size_t count = pane->workshop->warnings->list.count;
    bool warns = warnings_any(pane->workshop->warnings);
    AUTO_FREE char *sign =
        string_format("w: %zu %s%s", count, warns ? "warning" : "note", count == 1 ? "" : "s");
    int room = put_at_right(0, count ? sign : "",
                            (struct look){warns, !warns, .color = warns ? YELLOW : 0});
    AUTO(buffer_deinit) struct buffer heading = {0};
    style_heading(&heading, &pane->report);
    heading.size--;
    screen_put((struct strip){0, 0, room}, text_in(&heading), (struct look){0});
}

static void draw_tabs(const struct pane *pane)
{
    const struct profile *profile = pane->workshop->loaded->profile;
    int needed = 0;
    for (enum pane_id id = 0; id < TAB_COUNT; id++)
        needed += width_of(pane_kind_of(id)->name) + (int)strlen(" 1  ");
    int column = 0;
    for (enum pane_id id = 0; id < TAB_COUNT; id++) {
        bool is_current = id == pane->place.pane;
        bool is_named = is_current || needed <= screen_columns();
        bool is_empty = (id == PANE_THREADS && !names_threads(profile, BY_THREAD)) ||
                        (id == PANE_TIME && !profile->timeline.events.count);
        AUTO_FREE char *tab = string_format(
            " %d %s%s", id + 1, is_named ? pane_kind_of(id)->name : "", is_named ? " " : "");
        column += screen_put((struct strip){1, column, width_of(tab)}, text_of(tab),
                             (struct look){is_current, is_empty, is_current});
    }
}

static void draw_filters(const struct pane *pane)
{
    const struct slice *slice = pane->slice;
    AUTO(buffer_deinit) struct buffer filters = {0};
    write_filters(&filters, pane->place.choices);
    if (!filters.size)
        return;
    struct study_key key = pane->study->key;
    bool applies_all =
        !(is_by_thread(key.by) && key.choices->thread) && !(key.is_timeline && key.choices->time);
    double shown = pane->study->costs.shown;
    AUTO_FREE char *kept =
        string_format("keeps %s (%s)", report_quantity(&pane->report, shown).text,
                      percent_format(shown, slice->whole).text);
    int room =
        put_at_right(TOP_ROWS, slice->view->filtered && applies_all ? kept : "", (struct look){0});
    screen_put((struct strip){TOP_ROWS, 0, room}, text_in(&filters),
               (struct look){.color = YELLOW});
}

static void draw_detail(const struct pane *pane)
{
    AUTO(buffer_deinit) struct buffer line = {0};
    if (pane->place.search) {
        buffer_putc(&line, '/');
        style_text(&line, &pane->options, STYLE_BOLD, pane->place.search);
        buffer_puts(&line, " · ");
    }
    if (pane->kind->describe)
        pane->kind->describe(pane, &line);
    screen_put((struct strip){screen_rows() - 2, 0, screen_columns()}, text_in(&line),
               (struct look){.color = CYAN});
}

/* A long one covers the last rows of the pane. */
static void draw_message(const char *message)
{
    AUTO(buffer_deinit) struct buffer wrapped = {0};
    for (struct text rest = text_of(message); rest.length;)
        write_wrapped(&wrapped, text_take_until(&rest, '\n'), (size_t)screen_columns());
    int count = 0;
    for (struct text rest = text_in(&wrapped); rest.length && count < screen_rows() / 2; count++)
        text_take_until(&rest, '\n');
    struct text rest = text_in(&wrapped);
    for (int row = screen_rows() - 1 - count; row < screen_rows() - 1; row++)
        screen_put((struct strip){row, 0, screen_columns()}, text_take_until(&rest, '\n'),
                   (struct look){.bold = true, .color = YELLOW});
}

/* As many as fit. */
static void draw_hints(struct text hints, int column, int end)
{
    int row = screen_rows() - 1;
    while (hints.length) {
        struct text meaning = text_take_until(&hints, '|');
        struct text key = text_take_until(&meaning, '=');
        int key_width = (int)display_width(key), width = (int)display_width(meaning);
        if (column + key_width + 1 + width > end)
            return;
        screen_put((struct strip){row, column, key_width}, key, (struct look){.bold = true});
        column += key_width + 1;
        screen_put((struct strip){row, column, width}, meaning, (struct look){.dim = true});
        column += width + 2;
    }
}

/* Returns the cursor's column. */
static int draw_prompt(struct status_lines status)
{
    AUTO(buffer_deinit) struct buffer typed = {0};
    escape_plain(&typed, status.typed);
    struct strip strip = {screen_rows() - 1, 0, screen_columns()};
    strip.column = screen_put(strip, text_of(status.prompt), (struct look){.bold = true});
    struct text end =
        display_suffix(text_in(&typed), (size_t)MAX(strip.width - strip.column - 1, 0));
    return strip.column + screen_put(strip, end, (struct look){0});
}

static int draw_last_row(const struct pane *front, bool is_menu, struct status_lines status)
{
    int columns = screen_columns();
    if (status.is_busy || !front) {
        draw_hints(text_of("Working…=Esc cancels"), 0, columns);
    } else if (status.prompt) {
        return draw_prompt(status);
    } else if (is_menu) {
        draw_hints(text_of(front->kind->hints), 0, columns);
    } else {
        int right = columns - (int)strlen("? keys  q quit");
        draw_hints(text_of(front->kind->hints), 0, right - 2);
        draw_hints(text_of("?=keys|q=quit"), right, columns);
    }
    return -1;
}

void draw_screen(struct pane *pane, struct pane *menu, struct status_lines status)
{
    screen_clear();
    if (screen_rows() < FEWEST_ROWS || screen_columns() < FEWEST_COLUMNS) {
        screen_put((struct strip){0, 0, screen_columns()}, text_of("Too small"), (struct look){0});
        screen_show(-1);
        return;
    }
    struct pane *front = menu ? menu : pane;
    if (pane) {
        draw_heading(pane);
        draw_tabs(pane);
        draw_filters(pane);
        front->area = pane_area(pane->place.choices);
        front->kind->draw(front);
        draw_detail(front);
    }
    if (status.message)
        draw_message(status.message);
    screen_show(draw_last_row(front, menu != NULL, status));
}
