#include "cli/browser/screen.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/buffer.h"
#include "base/optional_library.h"
#include "cli/browser/screen_guard.h"

/* How long the rest of an arrow key's sequence may take, in milliseconds. */
enum { ESCAPE_DELAY = 25, MOST_PAIRS = 64, DEFAULT_COLOR = -1 };

/* clang-format off */
#define EACH_FUNCTION(X) \
    X(newterm) X(endwin) X(delscreen) X(newwin) X(tigetstr) X(tigetnum) X(raw) X(noecho) X(nonl) \
    X(keypad) X(nodelay) X(set_escdelay) X(curs_set) X(start_color) X(use_default_colors) \
    X(init_pair) X(resize_term) X(wresize) X(getmaxx) X(getmaxy) X(werase) X(wmove) X(wattr_set) \
    X(waddnwstr) X(wchgat) X(wrefresh) X(clearok) X(wget_wch) X(unget_wch) X(ungetch)
/* clang-format on */
#define AS_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define AS_ROW(name) LIBRARY_FUNCTION(struct ncurses, name),

static struct ncurses {
    EACH_FUNCTION(AS_MEMBER)
} api;

static const struct library_function functions[] = {EACH_FUNCTION(AS_ROW)};
static const struct optional_library library = {
    {"libncursesw.so.6"}, "browse", functions, COUNT_OF(functions)};

static struct {
    SCREEN *terminal;
    WINDOW *window;
    FILE *keys;
    char *locale_before;
    struct buffer undo;
    int colors; /* 0 for none */
    struct {
        short text, back;
    } pairs[MOST_PAIRS];
    short pair_count;
} screen;

struct error *screen_check(void)
{
    if (!isatty(STDOUT_FILENO))
        return error_usage("browse needs a terminal; for a file or a pipe, use top, peek or list");
    return optional_library_load(&library, &api);
}

/* Standard input may have been the profile. */
static struct error *open_keys(void)
{
    int fd = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open("/dev/tty", O_RDWR | O_CLOEXEC);
    screen.keys = fd < 0 ? NULL : fdopen(fd, "r");
    return screen.keys ? NULL : error_errno("browse cannot read keys from /dev/tty");
}

/* Without the delays that some capabilities ask for. */
static void add_undo(const char *capability)
{
    const char *sequence = api.tigetstr(capability);
    if (sequence)
        buffer_add(&screen.undo, sequence, (size_t)(strchrnul(sequence, '$') - sequence));
}

static struct error *start_ncurses(bool wants_color)
{
    /* Our output is UTF-8 whatever the user's locale is. */
    if (!setlocale(LC_CTYPE, "C.UTF-8") && (!setlocale(LC_CTYPE, "") || MB_CUR_MAX == 1))
        return error_create("browse needs the locale C.UTF-8, or another with UTF-8 in LC_ALL");
    screen.terminal = api.newterm(NULL, stdout, screen.keys);
    if (!screen.terminal || !api.tigetstr("cup")) {
        const char *name = getenv("TERM");
        return error_create("TERM=%s is not a full-screen terminal that is known here; try "
                            "TERM=xterm-256color",
                            name ? name : "");
    }
    static const char *const undone[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < COUNT_OF(undone); i++)
        add_undo(undone[i]);
    screen_guard_arm(buffer_string(&screen.undo));
    screen.window = api.newwin(0, 0, 0, 0);
    api.raw();
    api.noecho();
    api.nonl();
    api.keypad(screen.window, true);
    api.nodelay(screen.window, true);
    if (!getenv("ESCDELAY"))
        api.set_escdelay(ESCAPE_DELAY);
    if (wants_color && api.start_color() == OK && api.use_default_colors() == OK)
        screen.colors = MAX(api.tigetnum("colors"), 0);
    return NULL;
}

/* ncurses would go by LINES and COLUMNS, which are stale once the window has changed. */
static void follow_size(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col) {
        api.resize_term(size.ws_row, size.ws_col);
        api.wresize(screen.window, size.ws_row, size.ws_col);
    }
    api.clearok(screen.window, true);
}

struct error *screen_open(bool wants_color)
{
    TRY(screen_check());
    TRY(open_keys());
    screen.locale_before = string_copy(setlocale(LC_CTYPE, NULL));
    screen_guard_begin(fileno(screen.keys));
    struct error *error = start_ncurses(wants_color);
    if (error)
        screen_close();
    else
        follow_size();
    return error;
}

void screen_close(void)
{
    if (screen.terminal) {
        api.endwin();
        api.delscreen(screen.terminal);
    }
    screen_guard_end();
    (void)fclose(screen.keys);
    (void)setlocale(LC_CTYPE, screen.locale_before);
    free(screen.locale_before);
    buffer_deinit(&screen.undo);
    memset(&screen, 0, sizeof screen);
}

int screen_rows(void)
{
    return api.getmaxy(screen.window);
}

int screen_columns(void)
{
    return api.getmaxx(screen.window);
}

bool screen_has_color(void)
{
    return screen.colors >= 8;
}

void screen_clear(void)
{
    api.werase(screen.window);
}

static short pair_of(short text, short back)
{
    for (short i = 0; i < screen.pair_count; i++)
        if (screen.pairs[i].text == text && screen.pairs[i].back == back)
            return (short)(i + 1);
    if (screen.pair_count == MOST_PAIRS ||
        api.init_pair((short)(screen.pair_count + 1), text, back) != OK)
        return 0;
    screen.pairs[screen.pair_count].text = text;
    screen.pairs[screen.pair_count].back = back;
    return ++screen.pair_count;
}

/* The nearest in xterm's cube of 6 x 6 x 6; with only eight colours, the kind of hue. */
static short color_near(const char *fill)
{
    unsigned long rgb = strtoul(fill + 1, NULL, 16);
    int levels[3];
    for (int i = 0; i < 3; i++)
        levels[i] = MAX((int)(rgb >> (16 - 8 * i) & 0xff) - 35, 0) / 40;
    if (screen.colors == 256)
        return (short)(16 + 36 * levels[0] + 6 * levels[1] + levels[2]);
    if (levels[1] < MIN(levels[0], levels[2]))
        return COLOR_MAGENTA;
    if (levels[0] == levels[2])
        return COLOR_WHITE;
    return levels[0] > levels[2] ? COLOR_YELLOW : COLOR_CYAN;
}

static short selection_pair(void)
{
    enum { CUBE_BLUE = 25, CUBE_WHITE = 231 };
    return screen.colors == 256 ? pair_of(CUBE_WHITE, CUBE_BLUE) : pair_of(COLOR_WHITE, COLOR_BLUE);
}

static void set_look(struct look look)
{
    enum { CUBE_BLACK = 16 };
    attr_t attributes = (look.bold ? A_BOLD : 0) | (look.dim && !look.selected ? A_DIM : 0);
    short pair = 0;
    if (!screen_has_color()) /* what has a colour is a bar, which must not turn into a hole */
        attributes |= (look.selected && !look.color) || look.fill ? A_REVERSE : 0;
    else if (look.selected)
        pair = selection_pair();
    else if (look.fill)
        pair = pair_of(screen.colors == 256 ? CUBE_BLACK : COLOR_BLACK, color_near(look.fill));
    else if (look.color)
        pair = pair_of((short)look.color, DEFAULT_COLOR);
    api.wattr_set(screen.window, attributes, pair, NULL);
}

/* Takes "ESC [ N m" from the front of the text, and applies it. */
static bool take_style(struct text *text, struct look base, struct look *look)
{
    struct text rest = *text;
    uint64_t code;
    if (rest.data[0] != '\033' || !text_take(&rest, "\033[") || !text_take_u64(&rest, &code) ||
        !text_take(&rest, "m"))
        return false;
    *text = rest;
    *look = code ? *look : base;
    look->bold |= code == 1;
    look->dim |= code == 2;
    look->color = code > 30 && code < 38 ? (int)code - 30 : look->color;
    set_look(*look);
    return true;
}

static wchar_t take_character(struct text *text)
{
    wchar_t character = 0;
    size_t length = mbrtowc(&character, text->data, text->length, &(mbstate_t){0});
    bool is_valid = length && length <= text->length;
    *text = text_after(*text, is_valid ? length : 1);
    return is_valid && wcwidth(character) >= 0 ? character : L'\uFFFD';
}

static void add_blanks(int count)
{
    for (; count > 0; count--)
        api.waddnwstr(screen.window, L" ", 1);
}

int screen_put(struct strip strip, struct text text, struct look look)
{
    int room = MIN(strip.width, screen_columns() - strip.column);
    if (room <= 0 || api.wmove(screen.window, strip.row, strip.column) != OK)
        return 0;
    struct look current = look;
    set_look(look);
    int used = 0, skipped = 0, last_start = 0;
    bool was_shown = false; /* the character that a combining one would join */
    while (text.length) {
        if (take_style(&text, look, &current))
            continue;
        wchar_t character = take_character(&text);
        int width = wcwidth(character);
        if (!width) {
            if (was_shown && strip.column + used < screen_columns())
                api.waddnwstr(screen.window, &character, 1);
        } else if (used >= strip.fixed && skipped < strip.shift) {
            skipped += width;
            was_shown = false;
        } else if (used + width > room) {
            used = used < room ? used : last_start;
            api.wmove(screen.window, strip.row, strip.column + used++);
            api.waddnwstr(screen.window, L"…", 1);
            break;
        } else {
            api.waddnwstr(screen.window, &character, 1);
            last_start = used;
            used += width;
            was_shown = true;
        }
    }
    set_look(look);
    add_blanks(room - used);
    return used;
}

void screen_select(struct strip strip)
{
    bool has_color = screen_has_color();
    if (api.wmove(screen.window, strip.row, strip.column) == OK)
        api.wchgat(screen.window, strip.width, has_color ? A_NORMAL : A_REVERSE,
                   (short)(has_color ? selection_pair() : 0), NULL);
}

void screen_show(int cursor_column)
{
    api.curs_set(cursor_column >= 0);
    api.wmove(screen.window, screen_rows() - 1, MAX(cursor_column, 0));
    api.wrefresh(screen.window);
}

static int press_of_code(wint_t code)
{
    static const struct {
        wint_t code;
        int press;
    } known[] = {{KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},
                 {KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},
                 {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
                 {KEY_HOME, PRESS_HOME},     {KEY_END, PRESS_END},
                 {KEY_BTAB, PRESS_BACK_TAB}, {KEY_BACKSPACE, PRESS_BACKSPACE},
                 {KEY_ENTER, PRESS_ENTER},   {KEY_F(1), '?'}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].code == code)
            return known[i].press;
    return PRESS_NONE;
}

/* The letters of a sequence that terminfo does not list must not pass for keys. */
static int after_escape(void)
{
    wint_t next;
    int kind = api.wget_wch(screen.window, &next);
    if (kind == OK && (next == '[' || next == 'O')) {
        while (api.wget_wch(screen.window, &next) == OK && next < '@')
            continue;
        return PRESS_NONE;
    }
    if (kind == OK)
        api.unget_wch((wchar_t)next);
    else if (kind == KEY_CODE_YES)
        api.ungetch((int)next);
    return PRESS_ESCAPE;
}

static int suspend(void)
{
    api.endwin();
    screen_guard_arm(NULL);
    screen_guard_stop();
    api.wrefresh(screen.window);
    screen_guard_arm(buffer_string(&screen.undo));
    follow_size();
    return PRESS_RESIZE;
}

static int press_of_character(wint_t character)
{
    switch (character) {
    case '\r':
        return PRESS_ENTER;
    case '\b':
        return PRESS_BACKSPACE;
    case PRESS_ESCAPE:
        return after_escape();
    case CONTROL('Z'):
        return suspend();
    case CONTROL('L'):
        follow_size();
        return PRESS_RESIZE;
    default:
        return (int)character;
    }
}

int screen_key(int milliseconds)
{
    for (;;) {
        wint_t read;
        int kind = api.wget_wch(screen.window, &read);
        if (kind != ERR)
            return kind == OK ? press_of_character(read) : press_of_code(read);
        switch (screen_guard_wait(milliseconds)) {
        case WOKEN_BY_TIME:
            return PRESS_NONE;
        case WOKEN_BY_STOP:
            return suspend();
        case WOKEN_BY_RESIZE:
            follow_size();
            return PRESS_RESIZE;
        case WOKEN_BY_HANG_UP:
            return PRESS_HANG_UP;
        case WOKEN_BY_INPUT:
            break;
        }
    }
}
