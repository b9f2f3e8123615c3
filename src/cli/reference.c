#include "cli/reference.h"

#include "cli/help.h"

/* How one documentation language writes each part. */
struct markup {
    const char *section, *subsection, *after_heading;
    const char *code_begin, *code_end;
    const char *options_begin, *option_begin, *option_middle, *option_end;
    void (*escape)(struct buffer *out, const char *text);
};

static void escape_roff(struct buffer *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == '\n') && strchr(".'", *at))
            buffer_puts(out, "\\&");
        if (*at == '-' || *at == '\\')
            buffer_putc(out, '\\');
        buffer_putc(out, *at == '\\' ? 'e' : *at);
    }
}

static const struct markup roff = {
    ".SH ",      ".SS ",   "\n", ".PP\n.RS\n.nf\n", ".fi\n.RE\n.PP\n", "",
    ".TP\n\\fB", "\\fR\n", "\n", escape_roff};
static const struct markup markdown = {
    "\n## ", "\n### ", "\n\n", "\n```\n",  "```\n\n", "| Option | Meaning |\n|---|---|\n",
    "| `",   "` | ",   " |\n", buffer_puts};

static const struct option_group *const common_groups[] = {TABLE_GROUPS, NULL};

static bool is_common(const struct option_group *group)
{
    for (const struct option_group *const *common = common_groups; *common; common++)
        if (*common == group)
            return true;
    return false;
}

static void write_heading(struct buffer *out, const struct markup *markup, const char *level,
                          const char *title)
{
    buffer_puts(out, level);
    markup->escape(out, title);
    buffer_puts(out, markup->after_heading);
}

static void write_options(struct buffer *out, const struct markup *markup,
                          const struct option_group *group)
{
    for (const struct option *option = group->options; option->name; option++) {
        AUTO(buffer_deinit) struct buffer text = {0};
        if (option->letter)
            buffer_printf(&text, "-%c, ", option->letter);
        if (option->alias)
            buffer_printf(&text, "--%s, ", option->alias);
        buffer_printf(&text, "--%s%s%s", option->name, option->value_name ? " " : "",
                      option->value_name ? option->value_name : "");
        buffer_puts(out, markup->option_begin);
        markup->escape(out, buffer_string(&text));
        buffer_puts(out, markup->option_middle);
        text.size = 0;
        write_option_help(&text, option);
        markup->escape(out, buffer_string(&text));
        buffer_puts(out, markup->option_end);
    }
}

static void write_command(struct buffer *out, const struct markup *markup,
                          const struct command *command)
{
    AUTO_FREE char *usage = string_format("%s %s", command->name, command->operands);
    write_heading(out, markup, markup->subsection, usage);
    markup->escape(out, command->description);
    buffer_puts(out, markup->code_begin);
    markup->escape(out, command->examples);
    buffer_puts(out, markup->code_end);
    const char *begin = markup->options_begin;
    for (const struct option_group *const *group = command->groups; *group; group++) {
        if (is_common(*group))
            continue;
        buffer_puts(out, begin);
        write_options(out, markup, *group);
        begin = "";
    }
}

static void write_body(struct buffer *out, const struct markup *markup)
{
    const struct command *command;
    markup->escape(
        out, "An INPUT is a profile, a program or debug file, a URL, or - for standard input.\n"
             "Content decides, not name or order. Several profiles are added up. With no\n"
             "command, top runs; with no input, gmon.out, perf.data or hotarc.pb.gz in the\n"
             "current folder is read.\n\nThe exit status is 0 when done, 1 for bad input or a "
             "failed read or\n"
             "write, 2 for wrong usage, 3 for a regression and 4 for an inconclusive gate.\n\n"
             "-o replaces a file only once the new one is complete, and refuses to replace\nan "
             "input, except that merge may replace one of its profiles.\n");
    write_heading(out, markup, markup->section, "Commands");
    for (size_t i = 0; (command = command_at(i)); i++)
        if (!command->main)
            write_command(out, markup, command);
    write_heading(out, markup, markup->section, "Shared options");
    markup->escape(out, "A command's --help shows which of these it takes.\n");
    for (const struct option_group *const *group = common_groups; *group; group++) {
        write_heading(out, markup, markup->subsection, (*group)->title);
        buffer_puts(out, markup->options_begin);
        write_options(out, markup, *group);
    }
    write_heading(out, markup, markup->section, "The old tools");
    markup->escape(out,
                   "These take the old command lines, and are also chosen by a link of that name.\n"
                   "Each lists its options with --help.\n");
    buffer_puts(out, markup->code_begin);
    for (size_t i = 0; (command = command_at(i)); i++) {
        AUTO_FREE char *line = string_format("hotarc %-15s%s\n", command->name, command->summary);
        markup->escape(out, command->main ? line : "");
    }
    buffer_puts(out, markup->code_end);
}

static void write_man_page(struct buffer *out)
{
    buffer_puts(out,
                ".TH HOTARC 1 \"\" \"hotarc " HOTARC_VERSION "\"\n"
                ".SH NAME\nhotarc \\- analyze profiles of native programs\n"
                ".SH SYNOPSIS\n.B hotarc\n[\\fICOMMAND\\fR] [\\fIOPTIONS\\fR] \\fIINPUT\\fR...\n"
                ".SH DESCRIPTION\n");
    write_body(out, &roff);
    buffer_puts(out,
                ".SH SEE ALSO\nThe manual, in share/doc/hotarc under the installation prefix.\n");
}

static void write_markdown(struct buffer *out)
{
    buffer_puts(
        out, "<!-- Made by `hotarc --generate markdown`; edit the tables in src/cli instead. -->\n"
             "# Commands and options\n\n    hotarc [COMMAND] [OPTIONS] INPUT...\n\n");
    write_body(out, &markdown);
}

struct error *write_reference(struct buffer *out, const char *form)
{
    static const struct {
        const char *name;
        void (*write)(struct buffer *out);
    } forms[] = {{"man", write_man_page},
                 {"markdown", write_markdown},
                 {"bash", write_bash_completion},
                 {"zsh", write_zsh_completion},
                 {"fish", write_fish_completion}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strcmp(forms[i].name, form) == 0) {
            forms[i].write(out);
            return NULL;
        }
    }
    return error_usage("--generate takes man, markdown, bash, zsh or fish");
}
