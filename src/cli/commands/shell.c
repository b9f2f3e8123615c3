#include "cli/shell/shell.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "reports/style.h"

/* Also checks the options, which would otherwise fail every command. */
static struct error *greet(const struct request *request, struct loaded *loaded,
                           struct warnings *warnings)
{
    AUTO(prepared_deinit) struct prepared prepared = {0};
    AUTO(buffer_deinit) struct buffer text = {0};
    TRY(prepare(request, loaded->profile, loaded, warnings, &prepared));
    progress_hide(request->load.progress);
    print_warnings("hotarc", warnings);
    style_heading(&text, &prepared.report);
    buffer_puts(&text, "Try top, tree or list NAME; `help` shows every command.\n");
    if (isatty(STDIN_FILENO))
        fputs(buffer_string(&text), stderr);
    return NULL;
}

static bool reads_standard_input(const struct request *request)
{
    const char *list = request->load.files_from;
    const string_array names[] = {request->inputs, request->load.bases, {&list, list != NULL}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        array_each (name, &names[i])
            if (strcmp(*name, "-") == 0)
                return true;
    return false;
}

static struct error *run_shell(struct request *request, struct outcome *outcome)
{
    if (request->output)
        return error_usage("the shell has no -o; end a command with >FILE instead");
    if (reads_standard_input(request))
        return error_usage(
            "the shell reads commands from standard input, so its inputs must be files");
    request->load.read.range = (struct time_range){0}; /* each command cuts its own */
    AUTO(loaded_deinit) struct loaded loaded = {0};
    TRY(load(&request->inputs, &request->load, &outcome->warnings, &loaded));
    TRY(greet(request, &loaded, &outcome->warnings));
    /* They have been shown, and must not come again at the end. */
    AUTO(warnings_deinit) struct warnings of_loading = outcome->warnings;
    outcome->warnings = (struct warnings){0};
    outcome->status = shell_run(NULL, request, &loaded, &of_loading);
    if (request->strict && warnings_any(&of_loading))
        outcome->status = EXIT_FAILED;
    return NULL;
}

const struct command shell_command = {
    .name = "shell",
    .operands = "INPUT...",
    .summary = "load a profile once and explore it command by command",
    .description = "Reads commands such as top, list and flame, with history and completion.\n"
                   "Options given here last until they are changed. `help` explains the rest.\n",
    .examples = "hotarc shell ./prog cpu.prof\n"
                "printf 'by=line\\ntop 5\\nflame >cpu.svg\\n' | hotarc shell perf.data\n",
    .walks_often = true,
    .uses_times = true,
    .groups = {TABLE_GROUPS},
    .run = run_shell,
};
