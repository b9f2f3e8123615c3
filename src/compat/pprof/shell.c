#include "compat/pprof/shell.h"

#include "cli/command.h"
#include "cli/shell/arguments.h"
#include "cli/shell/shell.h"
#include "compat/pprof/viewers.h"

enum { DEFAULT_TOP_ROWS = 10 };

struct verb {
    const char *name;
    enum pprof_output output;
    enum pprof_viewer viewer;
};

static const struct verb verbs[] = {
    {"top", PPROF_TEXT},
    {"text", PPROF_TEXT},
    {"list", PPROF_LIST},
    {"disasm", PPROF_DISASM},
    {"weblist", PPROF_WEBLIST, VIEWER_BROWSER},
    {"gv", PPROF_PS, VIEWER_GV},
    {"evince", PPROF_PDF, VIEWER_EVINCE},
    {"web", PPROF_SVG, VIEWER_BROWSER},
    {"callgrind", PPROF_CALLGRIND, VIEWER_KCACHEGRIND},
};

static const char help[] =
    "  top[N] [FOCUS] [-IGNORE]     the N heaviest rows (10); `text` is the same\n"
    "  list RE [-IGNORE]            the source of matching functions, with values\n"
    "  disasm RE [-IGNORE]          their instructions, with values\n"
    "  weblist RE [-IGNORE]         both, in a browser\n"
    "  gv [FOCUS] [-IGNORE]         the call graph in gv; also `evince` and `web`\n"
    "  callgrind [FILE]             write FILE, or start KCachegrind\n"
    "  quit\n"
    "\n"
    "FOCUS keeps the stacks with a matching frame and -IGNORE drops them, for one command.\n"
    "--cum sorts by cumulative value, --lines counts by line, and >FILE saves the result.\n"
    "hotarc's own commands, such as `peek RE`, `tree` and `flame >FILE`, work here too.\n";

/* Takes the command's name, and leaves a count that is joined to it as in top20. */
static const struct verb *take_verb(struct text *line)
{
    for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++) {
        struct text rest = *line;
        if (text_take(&rest, verb->name) &&
            (!rest.length || is_blank(rest.data[0]) ||
             (verb->output == PPROF_TEXT && is_digit(rest.data[0])))) {
            *line = rest;
            return verb;
        }
    }
    return NULL;
}

static bool claims(const char *line)
{
    struct text text = text_of(line);
    return take_verb(&text) != NULL;
}

static void read_arguments(struct text line, struct pprof_job *job, struct short_forms *forms)
{
    for (struct text word; (word = text_take_word(&line)).length;) {
        uint64_t rows;
        if (job->output == PPROF_TEXT && text_to_u64(word, &rows))
            job->layout.rows = (size_t)rows;
        else if (text_is(word, "--cum") || text_is(word, "-cum"))
            job->layout.cumulative = true;
        else if (text_is(word, "--lines") || text_is(word, "-lines"))
            job->layout.granularity = PPROF_LINES;
        else if (word.length > 1 && word.data[0] == '-')
            add_alternative(&forms->ignore, text_after(word, 1));
        else
            add_alternative(&forms->focus, word);
    }
}

static struct error *run(void *context, const char *line, struct request *request,
                         struct loaded *loaded, struct warnings *warnings)
{
    const struct pprof_options *options = context;
    struct text rest = text_of(line);
    const struct verb *verb = take_verb(&rest);
    struct pprof_job job = options->job;
    job.output = verb->output;
    job.in_shell = true;
    job.layout.rows = DEFAULT_TOP_ROWS;

    AUTO(short_forms_deinit) struct short_forms forms = {0};
    rest = text_trim(rest);
    if (job.output != PPROF_CALLGRIND)
        read_arguments(rest, &job, &forms);
    else if (rest.length)
        request->output = rest.data;
    TRY(command_guard_output(NULL, request, loaded->profile));
    const char *pattern = forms.focus.size ? buffer_string(&forms.focus) : NULL;
    job.choice.command_ignore = forms.ignore.size ? buffer_string(&forms.ignore) : NULL;
    if (pprof_is_listing(job.output))
        job.pattern = pattern ? pattern : ".";
    else
        job.choice.command_focus = pattern;
    return pprof_deliver(&job, (struct pprof_delivery){verb->viewer, options->scale}, request,
                         loaded, warnings);
}

int pprof_shell(struct pprof_options *options, const struct request *request, struct loaded *loaded,
                const struct warnings *of_loading)
{
    const char *name = pprof_tool_name(options->tool);
    AUTO_FREE char *greeting = string_format("Welcome to %s!  For help, type 'help'.\n", name);
    const char *words[COUNT_OF(verbs) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        words[i] = verbs[i].name;
    struct shell_dialect dialect = {name, greeting, help, words, options, claims, run};
    return shell_run(&dialect, request, loaded, of_loading);
}
