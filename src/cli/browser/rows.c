#include "cli/browser/rows.h"

#include "base/escape.h"

/* Rows kept in view beyond the cursor. */
enum { SCROLL_MARGIN = 2 };

/* Looks from `row` in one direction, and then in the other. */
static void move_cursor(struct pane *pane, ptrdiff_t row, int direction)
{
    ptrdiff_t count = (ptrdiff_t)pane->rows.count;
    row = MAX(MIN(row, count - 1), 0);
    pane->place.cursor = (size_t)row;
    for (int turn = 0; turn < 2; turn++, direction = -direction) {
        for (ptrdiff_t at = row; at >= 0 && at < count; at += direction) {
            if (!pane->rows.items[at].is_inert) {
                pane->place.cursor = (size_t)at;
                return;
            }
        }
    }
}

void rows_place(struct pane *pane, size_t row)
{
    move_cursor(pane, (ptrdiff_t)row, 1);
}

void rows_center(struct pane *pane, size_t row)
{
    rows_place(pane, row);
    pane->place.top = pane->place.cursor - MIN(pane->place.cursor, (size_t)pane->page / 2);
}

static void turn_page(struct pane *pane, int direction)
{
    ptrdiff_t step = (ptrdiff_t)direction * MAX(pane->page - 1, 1);
    pane->place.top = (size_t)MAX((ptrdiff_t)pane->place.top + step, 0);
    move_cursor(pane, (ptrdiff_t)pane->place.cursor + step, direction);
}

enum reaction rows_take_key(struct pane *pane, int key)
{
    ptrdiff_t cursor = (ptrdiff_t)pane->place.cursor;
    if (key == PRESS_UP)
        move_cursor(pane, cursor - 1, -1);
    else if (key == PRESS_DOWN)
        move_cursor(pane, cursor + 1, 1);
    else if (key == PRESS_PAGE_UP)
        turn_page(pane, -1);
    else if (key == PRESS_PAGE_DOWN || key == ' ')
        turn_page(pane, 1);
    else if (key == PRESS_HOME)
        move_cursor(pane, (ptrdiff_t)(pane->place.top = 0), 1);
    else if (key == PRESS_END)
        move_cursor(pane, (ptrdiff_t)(pane->place.top = pane->rows.count), -1);
    else
        return NOT_TAKEN;
    return TAKEN;
}

size_t rows_scroll(struct pane *pane, int headings)
{
    struct pane_place *place = &pane->place;
    pane->page = MAX(pane->area.rows - headings, 1);
    size_t page = (size_t)pane->page, margin = MIN(SCROLL_MARGIN, (page - 1) / 2);
    place->top = MIN(place->top, place->cursor - MIN(place->cursor, margin));
    place->top = MAX(place->top + page, place->cursor + margin + 1) - page;
    place->top = MIN(place->top, pane->rows.count - MIN(pane->rows.count, page));
    return MIN(page, pane->rows.count - place->top);
}

void rows_draw(const struct pane *pane, size_t row, struct text text, int fixed_columns)
{
    int first = pane->area.row + pane->area.rows - pane->page;
    screen_put(
        (struct strip){first + (int)(row - pane->place.top), 0, pane->area.columns, fixed_columns,
                       pane->place.shift},
        text,
        (struct look){.selected = row == pane->place.cursor && !pane->rows.items[row].is_inert});
}

void rows_draw_heading(const struct pane *pane, int position, struct text text)
{
    screen_put((struct strip){pane->area.row + position, 0, pane->area.columns}, text,
               (struct look){0});
}

void rows_from_text(struct pane *pane)
{
    for (struct text rest = text_in(&pane->text); rest.length;) {
        array_push(&pane->lines, text_take_until(&rest, '\n'));
        if (pane->rows.count < pane->lines.count)
            array_push(&pane->rows, (struct pane_row){NO_ID, NO_ID, .is_inert = true});
    }
}

void rows_drop_first(struct pane *pane, size_t count)
{
    pane->lines.count = pane->rows.count -= count;
    memmove(pane->rows.items, pane->rows.items + count,
            pane->rows.count * sizeof *pane->rows.items);
    memmove(pane->lines.items, pane->lines.items + count,
            pane->lines.count * sizeof *pane->lines.items);
}

void write_wrapped(struct buffer *out, struct text text, size_t width)
{
    while (text.length) {
        struct text line = display_prefix(text, MAX(width, 2));
        const char *blank = line.length < text.length && *text_end(line) != ' '
                                ? memrchr(line.data, ' ', line.length)
                                : NULL;
        if (blank && blank > line.data)
            line = text_between(line.data, blank);
        buffer_printf(out, "%.*s\n", TEXT_ARGS(line));
        text = text_after(text, line.length);
        text_skip_blanks(&text);
    }
}
