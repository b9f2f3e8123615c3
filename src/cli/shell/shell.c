#include "cli/shell/shell.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cancel.h"
#include "cli/help.h"
#include "cli/shell/arguments.h"
#include "cli/shell/completion.h"
#include "cli/shell/editor.h"
#include "cli/shell/lasting.h"
#include "cli/shell/words.h"
#include "cli/suggest.h"
#include "cli/terminal.h"
#include "run/run.h"
#include "sources/output.h"

static const char *const own_words[] = {"help", "set", "unset", "quit", "exit", NULL};

static const char syntax_help[] =
    "\nA command takes its usual options, and these short forms:\n"
    "  top 30  or  top30   that many rows\n"
    "  top parse -malloc   focus on one pattern and ignore another\n"
    "  top -cum            sort by total\n"
    "  flame >cpu.svg      write to a file\n"
    "  tree | grep parse   write to another program\n"
    "\nOptions that last:\n"
    "  NAME=VALUE          set one, as in focus=parse, by=line or metric=alloc_space\n"
    "  unset NAME          put its default back; a colon alone clears every filter\n"
    "  set                 list those that are set\n"
    "\n`help COMMAND` lists a command's options. Tab completes, Ctrl-C cancels a command,\n"
    "and `quit` or Ctrl-D leaves.\n";

struct shell {
    const struct shell_dialect *dialect;
    const char *program;
    struct loaded *loaded;
    const struct warnings *of_loading;
    struct lasting lasting;
    struct kept_view kept;
    struct pipeline pipe; /* of the current line */
    bool on_terminal;
    bool failed, finished;
};

/* Prints the error, if any. In an old tool's shell, only one that loses output is a failure. */
static int settle_error(const struct shell *shell, struct error *error)
{
    if (!error)
        return EXIT_DONE;
    bool lost_output = error->kind == ERROR_OUTPUT || error->kind == ERROR_CANCELLED;
    print_error(shell->program, error);
    return !shell->dialect || lost_output ? EXIT_FAILED : EXIT_DONE;
}

static bool is_word(const struct shell_line *line, const char *word)
{
    return strcmp(line->words.items[0], word) == 0;
}

/* Starts the line's reader, if it has one, and makes that its output. */
static struct error *open_pipe(struct shell *shell, struct shell_line *line)
{
    if (!line->reader)
        return NULL;
    TRY(pipeline_start(&shell->pipe, line->reader, NULL));
    line->output = string_format("/dev/fd/%d", shell->pipe.fd);
    return NULL;
}

/* Waits for the reader. Passes on the error of the writer, unless the reader only left early. */
static struct error *close_pipe(struct shell *shell, struct error *error)
{
    if (shell->pipe.pid && error && error->kind == ERROR_CANCELLED) {
        error_destroy(error);
        error = NULL;
    }
    if (pipeline_finish(&shell->pipe) && !error)
        return error_usage("cannot run what follows the |; in a pattern, write a|b without blanks");
    return error;
}

static struct error *write_text(struct shell *shell, struct shell_line *line,
                                const struct buffer *text)
{
    struct request request = *shell->lasting.initial;
    request.output = line->output;
    TRY(command_guard_output(NULL, &request, shell->loaded->profile));
    TRY(open_pipe(shell, line));
    return close_pipe(shell, output_write_file(line->output, text->data, text->size));
}

static struct error *show_help(struct shell *shell, struct shell_line *line)
{
    AUTO(buffer_deinit) struct buffer text = {0};
    const struct command *command =
        line->words.count > 1 ? shell_command_named(line->words.items[1]) : NULL;
    if (is_word(line, "help") && command && works_in_shell(command)) {
        write_command_help(&text, command);
        return write_text(shell, line, &text);
    }
    if (shell->dialect) {
        fputs(shell->dialect->help, stderr);
        return NULL;
    }
    buffer_puts(&text, "Commands:\n");
    for (size_t i = 0; (command = command_at(i)); i++)
        if (works_in_shell(command))
            buffer_printf(&text, "  %s%-*s%s\n", command->name, 12 - (int)strlen(command->name),
                          command->takes_pattern ? " RE" : "", command->summary);
    buffer_puts(&text, syntax_help);
    return write_text(shell, line, &text);
}

/* NAME=VALUE, NAME = VALUE, NAME VALUE, or NAME alone for a flag, from word `first` on. */
static struct error *set_option(struct shell *shell, const struct shell_line *line, size_t first)
{
    AUTO(buffer_deinit) struct buffer joined = {0};
    for (size_t i = first; i < line->words.count; i++)
        buffer_printf(&joined, "%s%s", i > first ? " " : "", line->words.items[i]);
    const char *text = buffer_string(&joined);
    struct text name = {text, strcspn(text, " =")};
    struct text value = text_of(text_end(name));
    if (text_take(&value, "=") || value.length) {
        text_skip_blanks(&value);
        return lasting_set(&shell->lasting, name, value.data);
    }
    const struct option_group *group;
    const struct option_spec *option;
    if (command_with_option(name, &group, &option) && option->kind != OPTION_FLAG)
        return error_usage("%s needs a value: %s=%s", option->name, option->name,
                           option->value_name);
    return lasting_set(&shell->lasting, name, "true");
}

static struct error *show_options(struct shell *shell, struct shell_line *line)
{
    AUTO(buffer_deinit) struct buffer text = {0};
    lasting_write(&shell->lasting, &text);
    if (!text.size)
        buffer_puts(&text, "Every option has its default.\n");
    return write_text(shell, line, &text);
}

static struct error *run_command(struct shell *shell, const struct command *command,
                                 const struct shell_line *line, struct warnings *warnings)
{
    AUTO(request_deinit) struct request request;
    AUTO(short_forms_deinit) struct short_forms forms = {0};
    TRY(lasting_request(&shell->lasting, command, &request));
    request.output = line->output;
    request.kept = &shell->kept;
    request.no_pager |= shell->dialect != NULL;
    AUTO(progress_release) struct progress *progress = progress_create();
    request.load.progress = progress;
    if (!command) {
        terminal_settle(&request);
        return shell->dialect->run(shell->dialect->context, line->command, &request, shell->loaded,
                                   warnings);
    }
    TRY(shell_arguments_apply(command, &line->words, &forms, &request));
    TRY(command_guard_output(command, &request, shell->loaded->profile));
    struct error *error = command_use_profile(command, &request, shell->loaded, warnings);
    if (!error && request.strict && warnings_any(warnings))
        return error_create("there were warnings, and --strict is set");
    return error;
}

/* `command` is NULL for one of the dialect's. */
static struct error *run_cancellably(struct shell *shell, const struct command *command,
                                     struct shell_line *line)
{
    TRY(open_pipe(shell, line));
    AUTO(warnings_deinit) struct warnings warnings = {0};
    warnings_append(&warnings, shell->of_loading);
    size_t shown = warnings.list.count;
    cancel_requested = false;
    struct error *error = close_pipe(shell, run_command(shell, command, line, &warnings));
    if (is_cancelled()) { /* it may have stopped in the middle of a colour */
        cancel_requested = false;
        error_destroy(error);
        fputs(isatty(STDERR_FILENO) ? "\033[0m\nCancelled.\n" : "Cancelled.\n", stderr);
        return NULL;
    }
    if (shown < warnings.list.count)
        print_warnings(shell->program, &(struct warnings){.list = {warnings.list.items + shown,
                                                                   warnings.list.count - shown}});
    /* Whoever read our output has gone. */
    shell->finished = error && error->kind == ERROR_CANCELLED && !shell->on_terminal;
    return error;
}

static struct error *error_unknown(const struct shell *shell, const char *word)
{
    struct suggestion suggestion = {.typed = text_of(word)};
    for (size_t i = 0; command_at(i); i++)
        if (works_in_shell(command_at(i)))
            suggestion_consider(&suggestion, command_at(i)->name);
    for (const char *const *own = own_words; *own; own++)
        suggestion_consider(&suggestion, *own);
    for (size_t i = 0; shell->dialect && shell->dialect->words[i]; i++)
        suggestion_consider(&suggestion, shell->dialect->words[i]);
    if (suggestion.best)
        return error_usage("unknown command '%s'; did you mean `%s`?", word, suggestion.best);
    return error_usage("unknown command '%s'; `help` lists the commands", word);
}

/* Everything that is not a report: the ways of setting and showing lasting options. */
static struct error *run_setting(struct shell *shell, struct shell_line *line)
{
    const char *word = line->words.items[0];
    bool is_alone = line->words.count == 1;
    const struct option_group *group;
    const struct option_spec *option;
    if (is_alone && (is_word(line, "set") || is_word(line, "options") || is_word(line, "o")))
        return show_options(shell, line);
    if (line->reader)
        return error_usage("`%s` writes nothing to pipe; in a pattern, write a|b without blanks",
                           line->command);
    if (is_word(line, "set"))
        return set_option(shell, line, 1);
    if (is_word(line, "unset")) {
        for (size_t i = 1; i < line->words.count; i++)
            TRY(lasting_set(&shell->lasting, text_of(line->words.items[i]), NULL));
        return is_alone ? error_usage("unset needs the name of an option") : NULL;
    }
    if (is_word(line, ":")) {
        lasting_clear_filters(&shell->lasting);
        return NULL;
    }
    if (is_alone && profile_find_metric(shell->loaded->profile, word) != NO_ID)
        return lasting_set(&shell->lasting, text_of("metric"), word);
    if (strchr(word, '=') || command_with_option(text_of(word), &group, &option))
        return set_option(shell, line, 0);
    return error_unknown(shell, word);
}

static struct error *run_line(struct shell *shell, const char *typed)
{
    AUTO(shell_line_deinit) struct shell_line line = {0};
    TRY(shell_line_parse(typed, &line));
    if (!line.words.count)
        return NULL;
    shell->finished = is_word(&line, "quit") || is_word(&line, "exit") || is_word(&line, "q");
    if (shell->finished)
        return NULL;
    if (is_word(&line, "help") || is_word(&line, "?"))
        return show_help(shell, &line);
    if (shell->dialect && shell->dialect->claims(line.command))
        return run_cancellably(shell, NULL, &line);
    const struct command *command = shell_command_named(line.words.items[0]);
    if (command && !works_in_shell(command))
        return error_usage("%s does not work on one loaded profile; run it as `hotarc %s`",
                           command->name, command->name);
    return command ? run_cancellably(shell, command, &line) : run_setting(shell, &line);
}

static void read_lines(struct shell *shell, struct editor *editor)
{
    struct sigaction before;
    if (shell->on_terminal)
        interrupt_catch(&before);
    for (const char *typed; !shell->finished && (typed = editor_read(editor));)
        if (settle_error(shell, run_line(shell, typed)) != EXIT_DONE)
            shell->failed = true;
    if (shell->on_terminal)
        interrupt_restore(&before);
}

int shell_run(const struct shell_dialect *dialect, const struct request *request,
              struct loaded *loaded, const struct warnings *of_loading)
{
    struct shell shell = {.dialect = dialect,
                          .program = dialect ? dialect->program : "hotarc",
                          .loaded = loaded,
                          .of_loading = of_loading,
                          .lasting = {request, loaded->profile},
                          .on_terminal = isatty(STDIN_FILENO)};
    struct completion completion = {loaded->profile, {own_words, dialect ? dialect->words : NULL}};
    progress_hide(request->load.progress);
    if (dialect)
        fputs(dialect->greeting, stderr);

    AUTO_FREE char *prompt = string_format("(%s) ", shell.program);
    AUTO(warnings_deinit) struct warnings warnings = {0};
    AUTO(editor_release)
    struct editor *editor = editor_create(dialect || shell.on_terminal ? prompt : NULL,
                                          complete_line, &completion, &warnings);
    print_warnings(shell.program, &warnings);
    read_lines(&shell, editor);
    string_pool_deinit(&completion.functions);
    lasting_deinit(&shell.lasting);
    kept_view_deinit(&shell.kept);
    return shell.failed && !shell.on_terminal ? EXIT_FAILED : EXIT_DONE;
}
