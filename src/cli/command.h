/* The commands. Each is defined in cli/commands and listed in command.c. */
#pragma once

#include "cli/options.h"
#include "run/run.h"

enum exit_status { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_REGRESSION, EXIT_INCONCLUSIVE };

/* What a command leaves for main() to print and return. */
struct outcome {
    struct warnings warnings;
    int status;
    bool interrupted; /* end by SIGINT, which is how a shell knows to stop its loop or script */
};

struct command {
    const char *name;
    const char *alias;
    const char *operands;    /* "RE INPUT..." */
    const char *summary;     /* one line for the list of commands */
    const char *description; /* lines of at most 80 columns, each ended by a newline */
    const char *examples;    /* the same */
    const struct option_group *groups[10]; /* ends with NULL */

    size_t settings_size;
    const void *default_settings; /* NULL for zeros; they must own no memory */
    bool takes_pattern;           /* the first operand is a regular expression */
    bool takes_command;           /* the operands are a program and its arguments */
    bool needs_stacks;
    bool walks_often;     /* so that putting the stacks in order pays */
    bool uses_times;      /* else events are read only for --time */
    bool lists_threads;   /* --by thread makes them its rows, not the roots of its stacks */
    bool prefers_threads; /* --by is `thread` unless it is given */
    /* What its output is, if not a report. */
    enum output_kind (*output_kind)(const struct request *request);

    /*
     * The last of these four that is set runs the command. The first two work on one loaded
     * profile, so the shell has them.
     */
    report_writer *report;
    struct error *(*use_profile)(const struct request *request, struct loaded *loaded,
                                 struct warnings *warnings);
    struct error *(*run)(struct request *request, struct outcome *outcome);
    /* A front end that stands in for another tool: it has its own syntax, messages and exit
     * statuses. */
    int (*main)(int argc, char **argv);
};

/* The groups of a table such as top's, and of any other report on a profile. */
#define PROFILE_GROUPS \
    &output_options, &view_options, &filter_options, &input_options, &remote_options
#define TABLE_GROUPS &table_options, PROFILE_GROUPS

/* Lists more commands after our own. `more` ends with NULL. */
void commands_add(const struct command *const *more);
/* In the order of the help; ends with NULL. */
const struct command *command_at(size_t position);
const struct command *command_named(const char *name);

/* Gives the request this command's default settings. */
void command_begin(const struct command *command, struct request *request);
/* After the options: takes the pattern from the operands, and decides on colour and width. */
MUST_USE struct error *command_settle(const struct command *command, struct request *request);
/*
 * Refuses an output that would take the place of an input: now, or when loading finds it in a list
 * or folder. `command` is NULL for a front end's, and `loaded` unless the shell has the profile.
 */
MUST_USE struct error *command_guard_output(const struct command *command, struct request *request,
                                            const struct profile *loaded);
/* Runs a command that has `report` or `use_profile`. */
MUST_USE struct error *command_use_profile(const struct command *command,
                                           const struct request *request, struct loaded *loaded,
                                           struct warnings *warnings);
