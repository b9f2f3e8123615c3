/* What the panes that are lists share: a cursor, scrolling, and text that is written ahead. */
#pragma once

#include "cli/browser/pane.h"

/* Moves the cursor to a row, or to the nearest that takes it. */
void rows_place(struct pane *pane, size_t row);
/* The same, and scrolls it toward the middle. */
void rows_center(struct pane *pane, size_t row);
/* The arrows and the like. */
enum reaction rows_take_key(struct pane *pane, int key);

/* Scrolls to the cursor, for a list under `headings` rows. Returns the rows that show. */
size_t rows_scroll(struct pane *pane, int headings);
/* Draws a row of the pane at its place in the list. */
void rows_draw(const struct pane *pane, size_t row, struct text text, int fixed_columns);
/* Draws a row above the list. */
void rows_draw_heading(const struct pane *pane, int position, struct text text);

/* Splits the pane's `text` into `lines`, and gives each that lacks one a row. */
void rows_from_text(struct pane *pane);
/* Takes out the first rows, with their lines. */
void rows_drop_first(struct pane *pane, size_t count);
/* Appends escaped text as lines of at most `width` columns, broken at blanks. */
void write_wrapped(struct buffer *out, struct text text, size_t width);

static inline struct text text_in(struct buffer *buffer)
{
    return (struct text){buffer_string(buffer), buffer->size};
}
