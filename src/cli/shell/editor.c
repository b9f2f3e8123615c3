#include "cli/shell/editor.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct editor {
    struct line_editor *editing; /* NULL when reading plainly */
    char *prompt;
    char *plain_line;
    size_t plain_capacity;
};

struct editor *editor_create(const char *prompt, completer *complete, void *context,
                             struct warnings *warnings)
{
    struct editor *editor = allocate_zeroed(1, sizeof *editor);
    editor->prompt = string_copy(prompt ? prompt : "");
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return editor;
    struct error *error = line_editor_create(editor->prompt, complete, context, &editor->editing);
    if (error)
        warnings_note(warnings, "%s", error->message);
    error_destroy(error);
    return editor;
}

void editor_release(struct editor **editor)
{
    struct editor *old = *editor;
    if (old->editing)
        line_editor_destroy(old->editing);
    free(old->prompt);
    free(old->plain_line);
    free(old);
    *editor = NULL;
}

const char *editor_read(struct editor *editor)
{
    const char *line = NULL;
    bool failed;
    if (editor->editing) {
        line = line_editor_read(editor->editing, &failed);
    } else {
        fputs(editor->prompt, stderr);
        clearerr(stdin);
        if (getline(&editor->plain_line, &editor->plain_capacity, stdin) >= 0)
            line = editor->plain_line;
        failed = ferror(stdin);
    }
    bool interrupted = !line && failed && errno == EINTR;
    if (!line && *editor->prompt)
        fputc('\n', stderr);
    return interrupted ? "" : line;
}
