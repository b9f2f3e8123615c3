#include "reports/text/diff.h"
#include "cli/command.h"
#include "run/runs.h"
#include "sources/output.h"

struct diff_settings {
    double fail_over; /* a fraction of the old total; negative for no gate */
};

static struct error *parse_percentage(const char *value, void *field)
{
    struct text text = text_of(value);
    double percent;
    if (!text_take_double(&text, &percent) || percent < 0 || percent > 1e9 ||
        !(text_is(text, "%") || !text.length))
        return error_usage("not a percentage such as 2%%");
    /* Some would mean 2% by 0.02, and some 0.02%. */
    if (!text.length && percent > 0 && percent < 1)
        return error_usage("write %g%% or %g%%, whichever you mean", 100 * percent, percent);
    *(double *)field = percent / 100;
    return NULL;
}

static const char *const formats[] = {"text", "json", "csv", "markdown", NULL};
static const char *const orders[] = {"change", "self", "total", "calls", "name", NULL};

/* clang-format off */
static const struct option_group side_options = {.title = "Comparison", .options = (const struct option_spec[]){
    {"vs", 0, OPTION_LIST, IN_REQUEST(versus), "FILE", .help = "this input and those after it are the new side"},
    {"rows", 'n', OPTION_COUNT, IN_REQUEST(report.rows), "ROWS", .help = "show this many rows; 0 shows all"},
    {"sort", 0, OPTION_CHOICE, IN_REQUEST(report.sort), "KEY", .help = "order of the rows", .choices = orders},
    {"format", 0, OPTION_CHOICE, IN_REQUEST(report.format), "FORMAT", .help = "form of the output", .choices = formats},
    {0},
}};

static const struct option_group gate_options = {.title = "Gate", .in_settings = true, .options = (const struct option_spec[]){
    {"fail-over", 0, OPTION_CUSTOM, offsetof(struct diff_settings, fail_over), "PERCENT", .help = "exit with 3 on net growth of over this much of the old total", .parse = parse_percentage},
    {0},
}};
/* clang-format on */

/* What a person would miss when the report goes to a program or a file. */
static void repeat_for_log(const struct request *request, const struct report *report,
                           const struct diff *diff, const struct gate *gate)
{
    bool is_data = wants_records(&request->report);
    if (is_data && (diff->noise == NOISE_SAMPLING || diff->noise == NOISE_UNKNOWN))
        warnings_note(report->warnings, "%s", diff_noise_sentence(diff));
    if (gate && gate->verdict != VERDICT_PASS &&
        (is_data || !is_standard_output(request->output))) {
        AUTO_FREE char *reason = verdict_reason(report, diff, gate);
        warnings_note(report->warnings, "%s: %s", verdict_name(gate->verdict), reason);
    }
}

static struct error *run_diff(struct request *request, struct outcome *outcome)
{
    static const int statuses[] = {[VERDICT_PASS] = EXIT_DONE,
                                   [VERDICT_REGRESSION] = EXIT_REGRESSION,
                                   [VERDICT_INCONCLUSIVE] = EXIT_INCONCLUSIVE};
    const struct diff_settings *settings = request->settings;
    if (!request->versus.count && !request->load.files_from && request->inputs.count == 2)
        array_push(&request->versus, request->inputs.items[--request->inputs.count]);
    AUTO(runs_deinit) struct runs runs = {0};
    AUTO(prepared_deinit) struct prepared prepared = {0};
    AUTO(diff_deinit) struct diff diff = {0};
    AUTO(output_deinit) struct output output = {0};
    TRY(load_comparison(&request->inputs, &request->versus, request, &outcome->warnings, &runs));
    TRY(prepare(request, runs.loaded.profile, &runs.loaded, &outcome->warnings, &prepared));
    TRY(diff_init(&diff, &prepared.slice, runs.old_count, runs.names.count - runs.old_count));
    struct gate judgement = diff_judge(&diff, settings->fail_over);
    const struct gate *gate = settings->fail_over < 0 ? NULL : &judgement;

    progress_hide(request->load.progress);
    TRY(request_open_output(request, &output));
    report_diff(&prepared.report, &diff, gate, &output.buffer);
    repeat_for_log(request, &prepared.report, &diff, gate);
    outcome->status = gate ? statuses[gate->verdict] : EXIT_DONE;
    /* A reader that leaves early, as `head` does, must not change the verdict. */
    struct error *error = output_commit(&output);
    if (!error || error->kind != ERROR_CANCELLED || !gate)
        return error;
    error_destroy(error);
    return NULL;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "OLD... --vs NEW...",
    .summary = "what changed, and whether it is noise",
    .description =
        "Compares costs and calls, and says where growth enters and what only moved. Each\n"
        "profile is one run; give several a side, so that noise can be told from change,\n"
        "or one from `record --callgrind`. With --fail-over the exit status is 0 for a\n"
        "pass, 3 for a regression and 4 if it is inconclusive.\n",
    .examples = "hotarc diff before.heap --vs after.heap\n"
                "hotarc diff old/prog old/gmon.out --vs new/prog new/gmon.out\n"
                "hotarc diff old.*.pb.gz --vs new.*.pb.gz --fail-over 2% --format markdown\n",
    .lists_threads = true,
    .groups = {&side_options, &gate_options, PROFILE_GROUPS},
    .settings_size = sizeof(struct diff_settings),
    .default_settings = &(const struct diff_settings){.fail_over = -1},
    .run = run_diff,
};
