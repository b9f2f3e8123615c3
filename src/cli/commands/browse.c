#include "cli/browser/browser.h"
#include "cli/command.h"

/* Before a profile is loaded, which may take a while. */
static struct error *check_output(const struct request *request)
{
    if (request->output)
        return error_usage("browse needs a terminal; for a file or a pipe, use top, peek or list");
    return browser_check();
}

static struct error *browse_loaded(const struct request *request, struct loaded *loaded,
                                   struct warnings *warnings)
{
    TRY(check_output(request));
    if (!loaded->order.samples) /* before two threads could ask for it */
        stack_order_init(&loaded->order, loaded->profile, request->load.jobs);
    progress_hide(request->load.progress);
    return browse(request, loaded, warnings);
}

static struct error *run_browse(struct request *request, struct outcome *outcome)
{
    TRY(check_output(request));
    request->load.read.range = (struct time_range){0}; /* the user may choose another */
    AUTO(loaded_deinit) struct loaded loaded = {0};
    TRY(load(&request->inputs, &request->load, &outcome->warnings, &loaded));
    return browse_loaded(request, &loaded, &outcome->warnings);
}

static const char *const orders[] = {"", "self", "total", "calls", "name", NULL};
static const struct option_spec own_options[] = {
    {"sort", 0, OPTION_CHOICE, IN_REQUEST(report.sort), "KEY", .help = "order of the rows",
     .choices = orders},
    {0},
};
static const struct option_group own_group = {"Options of browse", own_options};

const struct command browse_command = {
    .name = "browse",
    .operands = "INPUT...",
    .summary = "explore a profile on the full terminal, key by key",
    .description =
        "Opens on the table of top. Enter goes to a function's callers and callees, then\n"
        "its source, then its instructions; Esc goes back. 5 is a flame graph, 6 the\n"
        "threads and 7 the timeline. / searches, f focuses, h hides, m chooses the\n"
        "metric, ? lists every key and q quits. Options only set the first screen.\n",
    .examples = "hotarc record -- ./prog; hotarc browse\n"
                "hotarc browse perf.data --sort total --time 2..3\n",
    .uses_times = true,
    .groups = {&own_group, PROFILE_GROUPS},
    .walks_often = true,
    .use_profile = browse_loaded,
    .run = run_browse,
};
