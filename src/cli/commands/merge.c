#include <fcntl.h>
#include <sys/file.h>

#include "base/files.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "export/writer.h"
#include "load/read.h"
#include "run/run.h"
#include "sources/output.h"

struct merge_settings {
    unsigned form; /* a position in writer_names; 0 to go by the output's name */
    bool add;
};

/* clang-format off */
static const struct option_group merge_options = {.title = "Form", .in_settings = true, .options = (const struct option_spec[]){
    {"to", 0, OPTION_CHOICE, offsetof(struct merge_settings, form), "FORM", .help = "what to write (default: by the output's name, else pprof)", .choices = writer_names},
    {"add", 0, OPTION_FLAG, offsetof(struct merge_settings, add), .help = "add the inputs to what the output already holds"},
    {0},
}};
/* clang-format on */

static bool changes_stacks(const struct request *request)
{
    const struct view_options *view = &request->view;
    return view->focus || view->ignore || view->hide || view->show || view->show_from ||
           view->prune_from || view->label_focus.count || view->label_ignore.count ||
           view->blame_user_code || request->label_roots || request->time ||
           request->load.bases.count;
}

static enum output_kind merge_output_kind(const struct request *request)
{
    const struct merge_settings *settings = request->settings;
    return settings->add ? OUTPUT_RUNNING_SUM : OUTPUT_SUM;
}

/* Whatever narrows the result would also be taken from what the output holds, for good. */
static struct error *check_addition(const struct request *request)
{
    if (!request->output || strcmp(request->output, "-") == 0)
        return error_usage("--add needs -o FILE, the profile to add to");
    if (changes_stacks(request) || request->view.no_inlines)
        return error_usage("--add takes neither filters nor --base, which would also change what "
                           "%s holds; filter into another file, and add that",
                           request->output);
    return NULL;
}

static struct error *check_nothing_lost(const struct profile *held, const struct profile *sum)
{
    array_each (metric, &held->metrics)
        if (profile_find_metric(sum, metric->name) == NO_ID)
            return error_create("%s holds the metric %s, which an input lacks, so adding would "
                                "lose it; merge them into another file",
                                held->origins.items[0].name, metric->name);
    return NULL;
}

/*
 * Waits for others that add to a file of this folder, until `lock` is closed. The output is read
 * on its own first, since --keep-going must not leave it out. `held` stays NULL if it is new.
 */
static struct error *begin_addition(const struct request *request, int *lock, struct profile **held)
{
    TRY(check_addition(request));
    AUTO_FREE char *folder = path_directory(request->output);
    *lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock >= 0)
        (void)flock(*lock, LOCK_EX);
    AUTO(warnings_deinit) struct warnings repeated = {0};
    return is_regular_file(request->output)
               ? read_profile(request->output, &request->load.read, &repeated, held)
               : NULL;
}

/* Before anything is read, since that can take minutes. */
static struct error *check_request(const struct request *request, const struct writer *writer)
{
    if (writer->is_binary && is_terminal_output(request->output))
        return error_usage("the %s format is binary, so it is not written to a terminal; give -o "
                           "FILE, or --to folded",
                           writer->name);
    if (request->view.mean || request->view.granularity != BY_FUNCTION)
        return error_usage(
            "--mean and --by shape a report, not a profile; use them when reading the result");
    if (writer->takes_counters && changes_stacks(request))
        return error_usage(
            "--to %s writes the counters as recorded, so it takes neither filters nor --base",
            writer->name);
    return NULL;
}

static struct error *load_unnamed(const struct request *request, struct warnings *warnings,
                                  struct loaded *loaded)
{
    AUTO(inputs_deinit) struct inputs inputs = {0};
    AUTO(draft_deinit) struct draft draft = {0};
    TRY(load_collect(&request->inputs, &request->load, warnings, &inputs));
    TRY(draft_read(&draft, &inputs, &request->load, warnings));
    return draft_accept(&draft, warnings, loaded);
}

static struct error *run_merge(struct request *request, struct outcome *outcome)
{
    const struct merge_settings *settings = request->settings;
    const struct writer *writer = settings->form ? writers[settings->form - 1] : NULL;
    if (!writer)
        TRY(writer_for_path(request->output, &writer));
    TRY(check_request(request, writer));
    request->keep_wrappers = true;
    AUTO(close_fd) int lock = -1;
    AUTO(profile_release) struct profile *held = NULL;
    if (settings->add)
        TRY(begin_addition(request, &lock, &held));
    AUTO(loaded_deinit) struct loaded loaded = {0};
    AUTO(prepared_deinit) struct prepared prepared = {0};
    struct export_job job = {.metric_was_chosen = request->metric, .warnings = &outcome->warnings};
    if (writer->takes_counters) {
        TRY(load_unnamed(request, job.warnings, &loaded));
        job.profile = loaded.profile;
    } else {
        TRY(load(&request->inputs, &request->load, job.warnings, &loaded));
        TRY(prepare(request, loaded.profile, &loaded, job.warnings, &prepared));
        job.slice = &prepared.slice;
        job.profile = job.slice->profile;
    }
    if (held)
        TRY(check_nothing_lost(held, job.profile));
    progress_step(request->load.progress, "writing the profile", 0);
    AUTO(output_deinit) struct output output = {0};
    TRY(output_open(&output, request->output));
    output.progress = request->load.progress;
    bool gzip = request->output && text_ends_with(text_of(request->output), ".gz");
    TRY(export_write(writer, &job, gzip, &output.buffer));
    return output_commit(&output);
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
                "hotarc merge --add today.pb.gz -o all.pb.gz\n"
                "hotarc convert ./prog gmon.out -o callgrind.out\n"
                "hotarc convert perf.data --to folded | flamegraph.pl > perf.svg\n",
    .uses_times = true,
    .groups = {&merge_options, PROFILE_GROUPS},
    .settings_size = sizeof(struct merge_settings),
    .output_kind = merge_output_kind,
    .run = run_merge,
};
