/* The whole terminal, through ncursesw. There is one, and only the main thread may use it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* A key is a Unicode character, or one of these. */
enum press {
    PRESS_NONE = -1,
    PRESS_INTERRUPT = 3,
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 27,
    PRESS_BACKSPACE = 127,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_RESIZE,
    PRESS_HANG_UP,
};
#define CONTROL(letter) ((letter)&0x1f)

/* Zero is plain. */
struct look {
    bool bold, dim, selected;
    int color;        /* of the text: ANSI's 1 to 7 */
    const char *fill; /* "#rrggbb" behind dark text; without colour, reverse video */
};

/* A part of one row. After `fixed` columns of the text, `shift` columns of it are left out. */
struct strip {
    int row, column, width;
    int fixed, shift;
};

/* An error unless standard output is a terminal and ncursesw can be loaded. */
MUST_USE struct error *screen_check(void);
MUST_USE struct error *screen_open(bool wants_color);
void screen_close(void);

int screen_rows(void);
int screen_columns(void);
bool screen_has_color(void);

void screen_clear(void);
/*
 * Fills a strip with text, which may hold the styles of reports/style.h, and then with blanks. No
 * other control character gets through. Returns the columns that the text took.
 */
int screen_put(struct strip strip, struct text text, struct look look);
/* Gives what is in a strip the look of a selection. */
void screen_select(struct strip strip);
/* Sends what changed. The cursor is hidden if `cursor_column` is negative, else on the last row. */
void screen_show(int cursor_column);

/* PRESS_NONE if none comes in time. A negative time is no limit. */
int screen_key(int milliseconds);
