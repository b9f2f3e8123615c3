#include "cli/help.h"

enum { HELP_COLUMN = 28 };

static void write_command_list(struct buffer *out, const char *heading, bool front_ends)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        if ((command->main != NULL) != front_ends)
            continue;
        buffer_printf(out, "%s  %-15s%s\n", heading, command->name, command->summary);
        heading = "";
    }
}

void write_overview(struct buffer *out)
{
    buffer_puts(out,
                "Usage: hotarc [COMMAND] [OPTIONS] INPUT...\n\n"
                "Reads profiles of native programs and says what is hot, what leaks and what got\n"
                "slower. An INPUT is a profile, a program or debug file, a URL, or - for standard\n"
                "input. Several profiles are added up. The default command is top.\n");
    write_command_list(out, "\nCommands:\n", false);
    write_command_list(out, "\nThe old tools' command lines, also chosen by a link of that name:\n",
                       true);
    buffer_puts(out, "\nExamples:\n"
                     "  hotarc record -- ./prog        profile a program and show what is hot\n"
                     "  hotarc ./prog gmon.out         the same for a profile you already have\n"
                     "  hotarc callgraph --help        the options of one command\n");
}

void write_option_help(struct buffer *out, const struct option_spec *option)
{
    buffer_puts(out, option->help);
    if (option->choices) {
        buffer_puts(out, ": ");
        option_write_choices(out, option, ", ");
    }
}

static void write_option(struct buffer *out, const struct option_spec *option)
{
    char letter[] = {'-', option->letter, ',', '\0'};
    AUTO_FREE char *names =
        string_format("  %3s --%s %s", option->letter ? letter : "", option->name,
                      option->value_name ? option->value_name : "");
    buffer_printf(out, "%-*s ", HELP_COLUMN - 1, names);
    write_option_help(out, option);
    buffer_putc(out, '\n');
}

static void write_indented(struct buffer *out, const char *text)
{
    for (struct lines lines = lines_of(text_of(text)); lines_next(&lines);)
        buffer_printf(out, "%s%.*s\n", lines.line.length ? "  " : "", TEXT_ARGS(lines.line));
}

void write_command_help(struct buffer *out, const struct command *command)
{
    buffer_printf(out, "Usage: hotarc %s [OPTIONS] %s\n\n%s\nExamples:\n", command->name,
                  command->operands, command->description);
    write_indented(out, command->examples);
    for (const struct option_group *const *group = command->groups; *group; group++) {
        buffer_printf(out, "\n%s:\n", (*group)->title);
        for (const struct option_spec *option = (*group)->options; option->name; option++)
            write_option(out, option);
    }
}
