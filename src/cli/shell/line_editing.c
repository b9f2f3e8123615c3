#include "cli/shell/line_editing.h"

#include <histedit.h>
#include <locale.h>
#include <unistd.h>

#include "base/containers/sort.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/optional_library.h"
#include "cli/terminal.h"

enum { HISTORY_LINES = 1000, MOST_CHOICES_SHOWN = 60 };

struct libedit {
    __typeof__(el_init) *el_init;
    __typeof__(el_end) *el_end;
    __typeof__(el_set) *el_set;
    __typeof__(el_get) *el_get;
    __typeof__(el_gets) *el_gets;
    __typeof__(el_line) *el_line;
    __typeof__(el_source) *el_source;
    __typeof__(el_insertstr) *el_insertstr;
    __typeof__(history_init) *history_init;
    __typeof__(history_end) *history_end;
    __typeof__(history) *history;
};

static const struct library_function functions[] = {
    LIBRARY_FUNCTION(struct libedit, el_init),      LIBRARY_FUNCTION(struct libedit, el_end),
    LIBRARY_FUNCTION(struct libedit, el_set),       LIBRARY_FUNCTION(struct libedit, el_get),
    LIBRARY_FUNCTION(struct libedit, el_gets),      LIBRARY_FUNCTION(struct libedit, el_line),
    LIBRARY_FUNCTION(struct libedit, el_source),    LIBRARY_FUNCTION(struct libedit, el_insertstr),
    LIBRARY_FUNCTION(struct libedit, history_init), LIBRARY_FUNCTION(struct libedit, history_end),
    LIBRARY_FUNCTION(struct libedit, history),
};

static const struct optional_library library = {
    {"libedit.so.2", "libedit.so.0"}, "line editing", functions, COUNT_OF(functions)};

struct line_editor {
    struct libedit api;
    EditLine *terminal;
    History *history;
    char *history_path;
    const char *prompt;
    completer *complete;
    void *context;
};

/* A callback gets only libedit's own state, so even the way back to ours must be looked up. */
static struct line_editor *editor_of(EditLine *terminal)
{
    struct libedit api;
    void *editor = NULL;
    error_destroy(optional_library_load(&library, &api));
    api.el_get(terminal, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *give_prompt(EditLine *terminal)
{
    return editor_of(terminal)->prompt;
}

static int by_text(const void *context, uint32_t a, uint32_t b)
{
    const struct text *strings = context;
    return strcmp(strings[a].data, strings[b].data);
}

/* Escaped for the terminal. The caller frees it. */
static char *shown_form(const char *text)
{
    struct buffer shown = {0};
    escape_plain(&shown, text);
    return buffer_release(&shown);
}

static void show_choices(const struct string_pool *choices)
{
    size_t count = choices->strings.count;
    AUTO_FREE uint32_t *order = ids_in_order(count);
    sort_ids(order, count, by_text, choices->strings.items);
    AUTO(owned_strings_deinit) string_array shown = {0};
    size_t column = 1;
    for (size_t i = 0; i < MIN(count, MOST_CHOICES_SHOWN); i++) {
        array_push(&shown, shown_form(choices->strings.items[order[i]].data));
        column = MAX(column, display_width(text_of(array_last(&shown))) + 2);
    }
    size_t columns = MAX(terminal_width(STDERR_FILENO) / column, 1);

    AUTO(buffer_deinit) struct buffer out = {0};
    for (size_t i = 0; i < shown.count; i++) {
        buffer_printf(&out, "%s%s", i % columns ? "" : "\n", shown.items[i]);
        if ((i + 1) % columns)
            buffer_repeat(&out, ' ', (ptrdiff_t)(column - display_width(text_of(shown.items[i]))));
    }
    if (shown.count < count)
        buffer_printf(&out, "\n… and %zu more", count - shown.count);
    buffer_putc(&out, '\n');
    fputs(buffer_string(&out), stderr);
}

/* The start that all choices share, in whole characters. */
static struct text common_start(const struct string_pool *choices)
{
    struct text common = choices->strings.items[0];
    array_each (choice, &choices->strings) {
        size_t length = 0;
        while (length < common.length && choice->data[length] == common.data[length])
            length++;
        common.length = length;
    }
    while (common.length && (common.data[common.length] & 0xc0) == 0x80)
        common.length--;
    return common;
}

static unsigned char complete_word(EditLine *terminal, int key)
{
    (void)key;
    struct line_editor *editor = editor_of(terminal);
    const LineInfo *line = editor->api.el_line(terminal);
    AUTO_FREE char *typed = string_copy_n(line->buffer, (size_t)(line->cursor - line->buffer));
    AUTO(string_pool_deinit) struct string_pool choices = {0};
    size_t known = editor->complete(editor->context, typed, &choices);
    if (!choices.strings.count)
        return CC_ERROR;

    struct text common = common_start(&choices);
    bool is_whole =
        choices.strings.count == 1 && !text_ends_with(common, "=") && !text_ends_with(common, "/");
    AUTO_FREE char *more = string_format(
        "%.*s%s", TEXT_ARGS(text_after(common, MIN(known, common.length))), is_whole ? " " : "");
    /* libedit echoes what is inserted, so text that needs escaping is only listed. */
    AUTO_FREE char *shown = shown_form(more);
    if (*more && strcmp(more, shown) == 0)
        return editor->api.el_insertstr(terminal, more) == 0 ? CC_REFRESH : CC_ERROR;
    show_choices(&choices);
    return CC_REDISPLAY;
}

static char *history_path(void)
{
    const char *chosen = getenv("HOTARC_HISTORY");
    const char *home = getenv("HOME");
    if (chosen)
        return *chosen ? string_copy(chosen) : NULL;
    return home && *home ? path_join(home, ".hotarc_history") : NULL;
}

static void start_editing(struct line_editor *editor)
{
    const struct libedit *api = &editor->api;
    /* libedit drops what is not ASCII unless the locale says how it is encoded. */
    if (!setlocale(LC_CTYPE, "") || MB_CUR_MAX == 1)
        (void)setlocale(LC_CTYPE, "C.UTF-8");
    editor->terminal = api->el_init("hotarc", stdin, stderr, stderr);
    editor->history = api->history_init();
    if (!editor->terminal || !editor->history)
        out_of_memory();

    HistEvent event;
    api->history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
    api->history(editor->history, &event, H_SETUNIQUE, 1);
    editor->history_path = history_path();
    if (editor->history_path)
        api->history(editor->history, &event, H_LOAD, editor->history_path);

    api->el_set(editor->terminal, EL_CLIENTDATA, editor);
    api->el_set(editor->terminal, EL_EDITOR, "emacs");
    api->el_set(editor->terminal, EL_SIGNAL, 1);
    api->el_set(editor->terminal, EL_PROMPT, give_prompt);
    api->el_set(editor->terminal, EL_HIST, api->history, editor->history);
    api->el_set(editor->terminal, EL_ADDFN, "complete", "Complete a word", complete_word);
    api->el_set(editor->terminal, EL_BIND, "^R", "em-inc-search-prev", NULL);
    api->el_set(editor->terminal, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    api->el_set(editor->terminal, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    api->el_source(editor->terminal, NULL);
    api->el_set(editor->terminal, EL_BIND, "^I", "complete", NULL);
}

struct error *line_editor_create(const char *prompt, completer *complete, void *context,
                                 struct line_editor **editor)
{
    struct libedit api;
    TRY(optional_library_load(&library, &api));
    *editor = allocate(1, sizeof **editor);
    **editor =
        (struct line_editor){api, .prompt = prompt, .complete = complete, .context = context};
    start_editing(*editor);
    return NULL;
}

void line_editor_destroy(struct line_editor *editor)
{
    editor->api.el_end(editor->terminal);
    editor->api.history_end(editor->history);
    free(editor->history_path);
    free(editor);
}

static void add_to_history(const struct line_editor *editor, const char *line)
{
    HistEvent event;
    AUTO_FREE char *entry = string_copy_n(line, strcspn(line, "\n"));
    if (!text_trim(text_of(entry)).length)
        return;
    editor->api.history(editor->history, &event, H_ENTER, entry);
    if (editor->history_path)
        editor->api.history(editor->history, &event, H_SAVE, editor->history_path);
}

const char *line_editor_read(struct line_editor *editor, bool *failed)
{
    int count = 0;
    const char *line = editor->api.el_gets(editor->terminal, &count);
    *failed = count < 0;
    if (line)
        add_to_history(editor, line);
    return line;
}
