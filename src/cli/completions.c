/* Completion scripts for bash, zsh and fish. */
#include "cli/reference.h"

typedef void option_visitor(struct buffer *out, const struct command *command,
                            const struct option *option);

static void visit_options(struct buffer *out, const struct command *command, option_visitor *visit)
{
    for (const struct option_group *const *group = command->groups; *group; group++)
        for (const struct option *option = (*group)->options; option->name; option++)
            visit(out, command, option);
}

static void write_choices(struct buffer *out, const struct option *option)
{
    for (const char *const *choice = option->choices; *choice; choice++)
        buffer_printf(out, "%s%s", *choice, **choice && choice[1] ? " " : "");
}

/* Inside single quotes, without the characters that any of the three shells gives a meaning there.
 */
static void write_description(struct buffer *out, const char *text)
{
    for (; *text; text++)
        if (!strchr("'[]:\\", *text))
            buffer_putc(out, *text);
}

static bool takes_path(const struct option *option)
{
    return option->value_name &&
           (strstr(option->value_name, "FILE") || strstr(option->value_name, "DIR") ||
            strstr(option->value_name, "INPUT"));
}

static void write_bash_name(struct buffer *out, const struct command *command,
                            const struct option *option)
{
    (void)command;
    buffer_printf(out, " --%s", option->name);
}

static void write_bash_choices(struct buffer *out, const struct command *command,
                               const struct option *option)
{
    if (!option->choices)
        return;
    buffer_printf(out, "    '%s --%s') words='", command->name, option->name);
    write_choices(out, option);
    buffer_puts(out, "' ;;\n");
}

void write_bash_completion(struct buffer *out)
{
    const struct command *command;
    buffer_puts(out, "_hotarc() {\n    local command=top words='' commands='");
    for (size_t i = 0; (command = command_at(i)); i++)
        buffer_printf(out, " %s", command->name);
    buffer_puts(out,
                " '\n    [[ $commands == *\" ${COMP_WORDS[1]} \"* ]] && command=${COMP_WORDS[1]}\n"
                "    ((COMP_CWORD == 1)) && words=$commands\n    case \"$command $3\" in\n");
    for (size_t i = 0; (command = command_at(i)); i++)
        visit_options(out, command, write_bash_choices);
    buffer_puts(out, "    esac\n    [[ $2 == -* ]] && case $command in\n");
    for (size_t i = 0; (command = command_at(i)); i++) {
        buffer_printf(out, "    %s) words='--help", command->name);
        visit_options(out, command, write_bash_name);
        buffer_puts(out, "' ;;\n");
    }
    buffer_puts(out, "    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
                     "complete -o default -F _hotarc hotarc\n");
}

static void write_zsh_option(struct buffer *out, const struct command *command,
                             const struct option *option)
{
    (void)command;
    buffer_printf(out, " \\\n    '*--%s[", option->name);
    write_description(out, option->help);
    buffer_putc(out, ']');
    if (option->choices) {
        buffer_puts(out, ":value:(");
        write_choices(out, option);
        buffer_putc(out, ')');
    } else if (option->kind != OPTION_FLAG) {
        buffer_puts(out, takes_path(option) ? ":path:_files" : ":value: ");
    }
    buffer_putc(out, '\'');
}

void write_zsh_completion(struct buffer *out)
{
    const struct command *command;
    buffer_puts(out, "#compdef hotarc\nlocal command=top\nlocal -a subcommands=(\n");
    for (size_t i = 0; (command = command_at(i)); i++) {
        buffer_printf(out, "    '%s:", command->name);
        write_description(out, command->summary);
        buffer_puts(out, "'\n");
    }
    buffer_puts(
        out, ")\nif (( CURRENT == 2 )); then\n    _describe command subcommands\n"
             "elif (( ${subcommands[(I)${(b)words[2]}:*]} )); then\n"
             "    command=$words[2]\n    shift words\n    (( CURRENT-- ))\nfi\ncase $command in\n");
    for (size_t i = 0; (command = command_at(i)); i++) {
        buffer_printf(out, "%s) _arguments '*:input:_files'", command->name);
        visit_options(out, command, write_zsh_option);
        buffer_puts(out, " ;;\n");
    }
    buffer_puts(out, "esac\n");
}

static void write_fish_option(struct buffer *out, const struct command *command,
                              const struct option *option)
{
    buffer_printf(out, "complete -c hotarc -n '__fish_seen_subcommand_from %s' -l %s",
                  command->name, option->name);
    if (option->letter)
        buffer_printf(out, " -s %c", option->letter);
    if (option->kind != OPTION_FLAG)
        buffer_puts(out, takes_path(option) ? " -r" : " -x");
    if (option->choices) {
        buffer_puts(out, " -a '");
        write_choices(out, option);
        buffer_putc(out, '\'');
    }
    buffer_puts(out, " -d '");
    write_description(out, option->help);
    buffer_puts(out, "'\n");
}

void write_fish_completion(struct buffer *out)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        buffer_printf(out, "complete -c hotarc -n __fish_use_subcommand -a %s -d '", command->name);
        write_description(out, command->summary);
        buffer_puts(out, "'\n");
        visit_options(out, command, write_fish_option);
    }
}
