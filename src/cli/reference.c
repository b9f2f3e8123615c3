#include "cli/reference.h"

#include <ctype.h>
#include <limits.h>

#include "cli/completions.h"
#include "cli/help.h"

/* How one documentation language writes each part. */
struct markup {
    const char *section, *subsection, *paragraph;
    const char *code_begin, *code_end;
    const char *table_begin, *table_middle; /* around the first column's title; NULL for none */
    const char *row_begin, *row_middle, *row_end;
    bool capital_sections;
    void (*escape)(struct buffer *out, const char *text);
};

/* Left alone, roff would typeset quotes and dashes, and an example could not be pasted. */
static void escape_roff(struct buffer *out, const char *text)
{
    static const char *const spellings[UCHAR_MAX + 1] = {
        ['-'] = "\\-",   ['\\'] = "\\e",  ['\''] = "\\(aq",
        ['^'] = "\\(ha", ['~'] = "\\(ti", ['`'] = "\\(ga"};
    for (const char *at = text; *at; at++) {
        const char *spelling = spellings[(unsigned char)*at];
        if (*at == '.' && (at == text || at[-1] == '\n'))
            buffer_puts(out, "\\&");
        if (spelling)
            buffer_puts(out, spelling);
        else
            buffer_putc(out, *at);
    }
}

static const struct markup roff = {
    .section = ".SH ",
    .subsection = ".SS ",
    .paragraph = "",
    .code_begin = ".PP\n.RS\n.nf\n",
    .code_end = ".fi\n.RE\n",
    .row_begin = ".TP\n\\fB",
    .row_middle = "\\fR\n",
    .row_end = "\n",
    .capital_sections = true,
    .escape = escape_roff,
};

static const struct markup markdown = {
    .section = "\n## ",
    .subsection = "\n### ",
    .paragraph = "\n",
    .code_begin = "\n```\n",
    .code_end = "```\n",
    .table_begin = "\n| ",
    .table_middle = " | Meaning |\n|---|---|\n",
    .row_begin = "| `",
    .row_middle = "` | ",
    .row_end = " |\n",
    .escape = buffer_puts,
};

static const char introduction[] =
    "An INPUT is a profile, a program or debug file, a URL, or - for standard input.\n"
    "Content decides, not name or order. Several profiles are added up. With no\n"
    "command, top runs; with no input, gmon.out, perf.data or hotarc.pb.gz in the\n"
    "current folder is read.\n"
    "\n"
    "The exit status is 0 when done, 1 for bad input or a failed read or write, 2 for\n"
    "wrong usage, 3 for a regression and 4 for an inconclusive gate.\n"
    "\n"
    "-o replaces a file only once the new one is complete. It refuses to replace an\n"
    "input, except that merge may replace one of its profiles.\n";

static const struct {
    const char *name, *meaning;
} variables[] = {
    {"BROWSER", "the program that html --open starts (default: xdg-open)"},
    {"DEBUGINFOD_URLS", "servers to ask for programs and debug files"},
    {"HOTARC_HISTORY", "the shell's history file (default: ~/.hotarc_history); empty for none"},
    {"HOTARC_PAGER", "a pager for hotarc alone; it comes before PAGER"},
    {"NO_COLOR", "if set, --color auto means never"},
    {"PAGER", "shows reports that are longer than the terminal (default: less); empty for none"},
    {"PPROF_BINARY_PATH", "more folders to search as for --debug-dir, joined by colons"},
    {"PPROF_TMPDIR", "the default of --save-dir (else ~/pprof)"},
    {"TMPDIR", "where temporary folders are made (default: /tmp)"},
};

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
    buffer_putc(out, '\n');
}

static void write_section(struct buffer *out, const struct markup *markup, const char *title)
{
    AUTO_FREE char *written = string_copy(title);
    for (char *at = written; *at && markup->capital_sections; at++)
        *at = (char)toupper(*at);
    write_heading(out, markup, markup->section, written);
}

static void write_paragraph(struct buffer *out, const struct markup *markup, const char *text)
{
    buffer_puts(out, markup->paragraph);
    markup->escape(out, text);
}

static void write_code(struct buffer *out, const struct markup *markup, const char *text)
{
    buffer_puts(out, markup->code_begin);
    markup->escape(out, text);
    buffer_puts(out, markup->code_end);
}

static void begin_table(struct buffer *out, const struct markup *markup, const char *column)
{
    if (markup->table_begin)
        buffer_printf(out, "%s%s%s", markup->table_begin, column, markup->table_middle);
}

static void write_row(struct buffer *out, const struct markup *markup, const char *term,
                      const char *meaning)
{
    buffer_puts(out, markup->row_begin);
    markup->escape(out, term);
    buffer_puts(out, markup->row_middle);
    markup->escape(out, meaning);
    buffer_puts(out, markup->row_end);
}

static void write_options(struct buffer *out, const struct markup *markup,
                          const struct option_group *group)
{
    for (const struct option_spec *option = group->options; option->name; option++) {
        AUTO(buffer_deinit) struct buffer names = {0};
        AUTO(buffer_deinit) struct buffer help = {0};
        if (option->letter)
            buffer_printf(&names, "-%c, ", option->letter);
        buffer_printf(&names, "--%s", option->name);
        if (option->alias)
            buffer_printf(&names, ", --%s", option->alias);
        if (option->value_name)
            buffer_printf(&names, " %s", option->value_name);
        write_option_help(&help, option);
        write_row(out, markup, buffer_string(&names), buffer_string(&help));
    }
}

static void write_command(struct buffer *out, const struct markup *markup,
                          const struct command *command)
{
    AUTO_FREE char *usage = string_format("%s %s", command->name, command->operands);
    write_heading(out, markup, markup->subsection, usage);
    write_paragraph(out, markup, command->description);
    if (command->alias) {
        AUTO_FREE char *sentence = string_format("It is also called %s.\n", command->alias);
        markup->escape(out, sentence);
    }
    write_code(out, markup, command->examples);
    size_t own_groups = 0;
    for (const struct option_group *const *group = command->groups; *group; group++) {
        if (is_common(*group))
            continue;
        if (!own_groups++)
            begin_table(out, markup, "Option");
        write_options(out, markup, *group);
    }
}

static void write_old_tools(struct buffer *out, const struct markup *markup)
{
    write_section(out, markup, "The old tools");
    write_paragraph(
        out, markup,
        "These take the old command lines, and are also chosen by a link of that name.\n"
        "Each lists its options with --help.\n");
    begin_table(out, markup, "Command");
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (command->main)
            write_row(out, markup, command->name, command->summary);
}

static void write_body(struct buffer *out, const struct markup *markup)
{
    write_paragraph(out, markup, introduction);
    write_section(out, markup, "Commands");
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (!command->main)
            write_command(out, markup, command);

    write_section(out, markup, "Shared options");
    write_paragraph(out, markup, "A command's --help shows which of these it takes.\n");
    for (const struct option_group *const *group = common_groups; *group; group++) {
        write_heading(out, markup, markup->subsection, (*group)->title);
        begin_table(out, markup, "Option");
        write_options(out, markup, *group);
    }
    write_old_tools(out, markup);

    write_section(out, markup, "Environment");
    begin_table(out, markup, "Variable");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        write_row(out, markup, variables[i].name, variables[i].meaning);
}

static void write_man_page(struct buffer *out)
{
    buffer_puts(out,
                ".TH HOTARC 1 \"\" \"hotarc " HOTARC_VERSION "\"\n"
                ".ad l\n.nh\n.SH NAME\nhotarc \\- analyze profiles of native programs\n"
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
             "# Commands and options\n\n    hotarc [COMMAND] [OPTIONS] INPUT...\n");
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
