#include "cli/command.h"
#include "cli/terminal.h"
#include "run/export.h"

static const char *const forms[] = {"",           "pprof", "folded", "callgrind",
                                    "speedscope", "gmon",  "raw",    NULL};

/* clang-format off */
static const struct option_group merge_options = {.title = "Form", .in_settings = true, .options = (const struct option_spec[]){
    {"to", 0, OPTION_CHOICE, offsetof(struct export_settings, form), "FORM", .help = "what to write (default: by the output's name, else pprof)", .choices = forms},
    {0},
}};
/* clang-format on */

static bool changes_stacks(const struct request *request)
{
    const struct view_options *view = &request->view;
    return view->focus || view->ignore || view->hide || view->show || view->show_from ||
           view->prune_from || view->label_focus.count || view->label_ignore.count ||
           view->blame_user_code || request->label_roots || request->load.bases.count;
}

/* Before anything is read, since that can take minutes. */
static struct error *settle(struct request *request)
{
    struct export_settings *settings = request->settings;
    if (settings->form == EXPORT_DEFAULT)
        settings->form = export_form_of(request->output);
    settings->compress = settings->form == EXPORT_PPROF ||
                         (request->output && text_ends_with(text_of(request->output), ".gz"));
    bool is_binary = settings->form == EXPORT_PPROF || settings->form == EXPORT_GMON ||
                     settings->form == EXPORT_RAW;
    if (is_binary && is_terminal_output(request->output))
        return error_usage("the %s format is binary, so it is not written to a terminal; give -o "
                           "FILE, or --to folded",
                           forms[settings->form]);
    if (request->view.mean || request->view.granularity != BY_FUNCTION)
        return error_usage(
            "--mean and --by shape a report, not a profile; use them when reading the result");
    if (settings->form == EXPORT_GMON && changes_stacks(request))
        return error_usage(
            "--to gmon writes the counters as recorded, so it takes neither filters nor --base");
    return NULL;
}

static struct error *run_merge(struct request *request, struct outcome *outcome)
{
    TRY(settle(request));
    AUTO(loaded_deinit) struct loaded loaded = {0};
    const struct export_settings *settings = request->settings;
    request->load.skip_naming = settings->form == EXPORT_GMON;
    TRY(load(&request->inputs, &request->load, &outcome->warnings, &loaded));
    return export_loaded(request, &loaded, &outcome->warnings);
}

const struct command merge_command = {
    .name = "merge",
    .alias = "convert",
    .operands = "INPUT... -o OUT",
    .summary = "add profiles together, or write one for another tool",
    .description =
        "Writes the sum of the inputs as one profile, with names, so that whoever reads\n"
        "it needs no program. Filters apply. The result is the same for any order of\n"
        "inputs, and a note says what the chosen form could not hold.\n",
    .examples = "hotarc merge --files-from hosts.txt --keep-going -o fleet.pb.gz\n"
                "hotarc convert ./prog gmon.out -o callgrind.out\n"
                "hotarc convert perf.data --to folded | flamegraph.pl > perf.svg\n",
    .groups = {&merge_options, PROFILE_GROUPS},
    .settings_size = sizeof(struct export_settings),
    .may_replace_profile = true,
    .run = run_merge,
};
