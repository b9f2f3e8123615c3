#include "run/html.h"
#include "analysis/code/source_files.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "sources/output.h"
#include "sources/tool.h"

struct html_settings {
    struct page_parts page;
    bool open, trend;
};

static struct error *check_request(const struct request *request)
{
    const struct html_settings *settings = request->settings;
    if (is_terminal_output(request->output) ||
        (settings->open && is_standard_output(request->output)))
        return error_usage("html writes a file; name it with -o, as in `-o report.html`");
    if (settings->trend && request->versus.count)
        return error_usage("choose either --trend or --vs");
    return source_maps_check(&request->report.source_maps);
}

static struct error *open_if_asked(const struct request *request)
{
    const struct html_settings *settings = request->settings;
    return settings->open ? error_prefix(tool_browse(request->output), "wrote %s", request->output)
                          : NULL;
}

static struct error *use_loaded(const struct request *request, struct loaded *loaded,
                                struct warnings *warnings)
{
    const struct html_settings *settings = request->settings;
    TRY(check_request(request));
    if (settings->trend || request->versus.count)
        return error_usage("--trend and --vs need several profiles; run `hotarc html` for them");
    TRY(html_of_profile(request, loaded, settings->page, warnings));
    return open_if_asked(request);
}

static struct error *run_html(struct request *request, struct outcome *outcome)
{
    const struct html_settings *settings = request->settings;
    TRY(check_request(request));
    if (settings->trend || request->versus.count) {
        TRY((settings->trend ? html_of_series : html_of_comparison)(request, settings->page,
                                                                    &outcome->warnings));
        return open_if_asked(request);
    }
    AUTO(loaded_deinit) struct loaded loaded = {0};
    TRY(load(&request->inputs, &request->load, &outcome->warnings, &loaded));
    return use_loaded(request, &loaded, &outcome->warnings);
}

#define IN_SETTINGS(field) offsetof(struct html_settings, field)

/* clang-format off */
static const struct option_group page_options = {.title = "Report", .in_settings = true, .options = (const struct option_spec[]){
    {"open", 0, OPTION_FLAG, IN_SETTINGS(open), .help = "show the file with $BROWSER, or the desktop's browser"},
    {"no-source", 0, OPTION_FLAG, IN_SETTINGS(page.no_source), .help = "leave out source code and instructions"},
    {"title", 0, OPTION_STRING, IN_SETTINGS(page.title), "TEXT", .help = "the heading (default: the program's name)"},
    {"trend", 0, OPTION_FLAG, IN_SETTINGS(trend), .help = "chart the inputs as a series of dumps, and show what grew"},
    {0},
}};

static const struct option_group comparison_options = {.title = "Comparison", .options = (const struct option_spec[]){
    {"vs", 0, OPTION_LIST, IN_REQUEST(versus), "FILE", .help = "compare: this input and those after it are the new side"},
    {0},
}};
/* clang-format on */

const struct command html_command = {
    .name = "html",
    .operands = "INPUT...",
    .summary = "an interactive report in one file that works offline",
    .description = "Writes a page with a flame graph, a table of functions, their callers and\n"
                   "callees, annotated source and the call graph. It needs no server and makes no\n"
                   "request. It embeds the source of costly functions, unless given --no-source.\n",
    .examples = "hotarc html cpu.prof -o report.html --open\n"
                "hotarc html old.*.pb.gz --vs new.*.pb.gz -o change.html\n"
                "hotarc html --trend app.*.heap -o growth.html\n",
    .uses_times = true,
    .groups = {&page_options, &comparison_options, PROFILE_GROUPS},
    .settings_size = sizeof(struct html_settings),
    .walks_often = true,
    .needs_stacks = true,
    /* The shell has its profile already; the command line may have several to keep apart. */
    .use_profile = use_loaded,
    .run = run_html,
};
