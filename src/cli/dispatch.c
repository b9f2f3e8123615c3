#include "cli/dispatch.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/bus_fault.h"
#include "cli/help.h"
#include "cli/reference.h"
#include "cli/suggest.h"
#include "cli/terminal.h"
#include "sources/output.h"

static const char program[] = "hotarc";

static bool is_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static bool needs_value(const struct command *command, const char *word)
{
    const struct option_group *group;
    const struct option_spec *option =
        option_find(command->groups, text_of(word + strspn(word, "-")), &group);
    return option && option->kind != OPTION_FLAG;
}

/* In `--focus -h FILE`, -h is a value; at the end of the line it always asks for help. */
static bool asks_for_help(const struct command *command, int count, char **arguments)
{
    for (int i = 0; i < count && strcmp(arguments[i], "--") != 0; i++) {
        if (is_help(arguments[i]))
            return true;
        if (command->takes_command && !is_option(arguments[i]))
            break;
        if (is_option(arguments[i]) && needs_value(command, arguments[i]) && i + 2 < count)
            i++;
    }
    return false;
}

static struct error *print_help(const struct command *command)
{
    AUTO(output_deinit) struct output output = {0};
    TRY(output_open(&output, NULL));
    if (command)
        write_command_help(&output.buffer, command);
    else
        write_overview(&output.buffer);
    return output_commit(&output);
}

static struct error *print_reference(const char *form)
{
    AUTO(output_deinit) struct output output = {0};
    TRY(output_open(&output, NULL));
    TRY(write_reference(&output.buffer, form));
    return output_commit(&output);
}

/* A first word that is neither a command nor a file may be a command, mistyped. */
static struct error *check_first_word(const char *word)
{
    struct suggestion suggestion = {.typed = text_of(word)};
    if (word[0] == '-' || strpbrk(word, "/.:") || access(word, F_OK) == 0)
        return NULL;
    for (size_t i = 0; command_at(i); i++)
        suggestion_consider(&suggestion, command_at(i)->name);
    if (!suggestion.best)
        return NULL;
    return error_usage("'%s' is not a command or a file; did you mean `hotarc %s`?", word,
                       suggestion.best);
}

static struct error *run_command(const struct command *command, struct request *request,
                                 struct outcome *outcome)
{
    if (command->run)
        return command->run(request, outcome);
    AUTO(loaded_deinit) struct loaded loaded = {0};
    TRY(load(&request->inputs, &request->load, &outcome->warnings, &loaded));
    return command_use_profile(command, request, &loaded, &outcome->warnings);
}

static struct error *parse_and_run(const struct command *command, int count, char **arguments,
                                   struct outcome *outcome)
{
    if (asks_for_help(command, count, arguments))
        return print_help(command);
    AUTO(request_deinit) struct request request;
    request_init(&request);
    command_begin(command, &request);
    TRY(options_parse(command->groups, command->takes_command, count, arguments, &request));
    TRY(command_settle(command, &request));
    TRY(command_guard_output(command, &request, NULL));

    request.load.progress = progress_create();
    struct error *error = run_command(command, &request, outcome);
    progress_destroy(request.load.progress);
    if (request.strict && outcome->status == EXIT_DONE && warnings_any(&outcome->warnings))
        outcome->status = EXIT_FAILED;
    return error;
}

/* `topic` is the word after `help`, or NULL. */
static struct error *help_with(char *topic, struct outcome *outcome)
{
    const struct command *command = topic ? command_named(topic) : NULL;
    if (topic && !command)
        TRY(check_first_word(topic));
    if (!command || !command->main)
        return print_help(command);
    outcome->status = command->main(2, (char *[]){topic, "--help", NULL});
    return NULL;
}

static struct error *dispatch(int count, char **arguments, struct outcome *outcome)
{
    static const char version[] = "hotarc " HOTARC_VERSION "\n";
    const char *first = count ? arguments[0] : "";
    const struct command *command = command_named(first);
    if (command && command->main) {
        outcome->status = command->main(count, arguments);
        return NULL;
    }
    if (command)
        return parse_and_run(command, count - 1, arguments + 1, outcome);
    if (strcmp(first, "--generate") == 0)
        return print_reference(count > 1 ? arguments[1] : "");
    if (strcmp(first, "--version") == 0)
        return output_write_file(NULL, version, strlen(version));
    if (strcmp(first, "help") == 0 || is_help(first) || (!count && !default_profile()))
        return help_with(count > 1 ? arguments[1] : NULL, outcome);
    if (count)
        TRY(check_first_word(first));
    return parse_and_run(command_named("top"), count, arguments, outcome);
}

/*
 * Each step frees tables that the next could reuse, and fresh pages cost a tenth of a run. The
 * largest are mapped apart, so that they grow without being copied and leave no holes.
 */
static void keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
}

/* The demanglers and libdw recurse, and some C libraries give a thread only 128 KiB. */
static void give_threads_room(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 << 20);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

int cli_main(int argc, char **argv)
{
    give_threads_room();
    if (argc < 1)
        return EXIT_USAGE;
    keep_freed_memory();
    report_bus_faults();
    const struct command *linked = command_named(path_base(argv[0]));
    if (linked && linked->main)
        return linked->main(argc, argv);

    struct outcome outcome = {0};
    struct error *error = dispatch(argc - 1, argv + 1, &outcome);
    int status = print_ending(program, &outcome.warnings, error, EXIT_USAGE, EXIT_FAILED);
    if (outcome.interrupted)
        (void)raise(SIGINT);
    return status ? status : outcome.status;
}
