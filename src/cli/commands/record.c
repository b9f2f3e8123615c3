#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/files.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "model/merge.h"
#include "record/record.h"
#include "reports/text/heap_summary.h"
#include "reports/text/run_summary.h"
#include "reports/text/top.h"
#include "sources/folder.h"
#include "sources/output.h"

#define DEFAULT_OUTPUT "hotarc" PROTO_SUFFIX

enum { SUMMARY_ROWS = 10 };

struct record_settings {
    struct record_options options;
    size_t runs;
    bool quiet;
};

#define IN_SETTINGS(field) offsetof(struct record_settings, field)

static struct error *parse_seconds(const char *value, void *field)
{
    struct text text = text_of(value);
    return text_take_double(&text, field) && !text.length && *(double *)field > 0
               ? NULL
               : error_usage("give a number of seconds above 0");
}

static struct error *parse_pid(const char *value, void *field)
{
    uint64_t pid;
    if (!text_to_u64(text_of(value), &pid) || !pid || pid > INT32_MAX)
        return error_usage("not the id of a process");
    *(pid_t *)field = (pid_t)pid;
    return NULL;
}

static const char *const methods[] = {"auto", "perf-events", "tracing", NULL};

/* clang-format off */
static const struct option_group collector_options = {.title = "Collector (default: hotarc's own, for CPU and waiting time)", .in_settings = true, .options = (const struct option_spec[]){
    {"heap", 0, OPTION_FLAG, IN_SETTINGS(options.heap), .help = "memory: the peak, what is left, and a series for trend"},
    {"perf", 0, OPTION_FLAG, IN_SETTINGS(options.perf), .help = "CPU time, with Linux perf"},
    {"callgrind", 0, OPTION_FLAG, IN_SETTINGS(options.callgrind), .help = "exact instruction and call counts, with Valgrind"},
    {"gmon", 0, OPTION_FLAG, IN_SETTINGS(options.gmon), .help = "a program built with -pg, and its children"},
    {"library", 0, OPTION_STRING, IN_SETTINGS(options.library), "SONAME", .help = "one shared library, with LD_PROFILE"},
    {0},
}};

static const struct option_group run_options = {.title = "Recording", .in_settings = true, .options = (const struct option_spec[]){
    {"pid", 'p', OPTION_CUSTOM, IN_SETTINGS(options.pid), "PID", .help = "attach to this process and its children, until Ctrl-C", .parse = parse_pid},
    {"seconds", 0, OPTION_CUSTOM, IN_SETTINGS(options.seconds), "N", .help = "stop recording after N seconds", .parse = parse_seconds},
    {"method", 0, OPTION_CHOICE, IN_SETTINGS(options.method), "HOW", .help = "how to sample (default: the first allowed)", .choices = methods},
    {"runs", 0, OPTION_COUNT, IN_SETTINGS(runs), "N", .help = "run N times and number the files, for diff"},
    {"frequency", 'F', OPTION_COUNT, IN_SETTINGS(options.frequency), "HZ", .help = "samples a second (default 997; perf 499; fewer by tracing)"},
    {"call-graph", 0, OPTION_STRING, IN_SETTINGS(options.call_graph), "MODE", .help = "how perf finds callers: dwarf or fp"},
    {"sample-bytes", 0, OPTION_CUSTOM, IN_SETTINGS(options.sample_bytes), "SIZE", .help = "bytes per heap sample (default 32K; 1 is exact)", .parse = parse_byte_size},
    {"interval", 0, OPTION_CUSTOM, IN_SETTINGS(options.dump_interval), "SIZE", .help = "bytes allocated between heap dumps (default: 20 in all)", .parse = parse_byte_size},
    {"program", 0, OPTION_STRING, IN_SETTINGS(options.program), "FILE", .help = "the -pg program, if the command is a script"},
    {"collector", 0, OPTION_STRING, IN_SETTINGS(options.collector), "FILE", .help = "use this perf, valgrind or allocator"},
    {"keep-raw", 0, OPTION_STRING, IN_SETTINGS(options.raw_folder), "DIR", .help = "also keep the collector's own files here"},
    {"quiet", 'q', OPTION_FLAG, IN_SETTINGS(quiet), .help = "print only warnings and errors"},
    {0},
}};

static const struct option_group result_options = {.title = "Output", .options = (const struct option_spec[]){
    {"output", 'o', OPTION_STRING, IN_REQUEST(output), "FILE", .help = "the profile to write (default " DEFAULT_OUTPUT ")"},
    {"rows", 'n', OPTION_COUNT, IN_REQUEST(report.rows), "ROWS", .help = "show this many rows; 0 shows all"},
    {"debug-dir", 0, OPTION_LIST, IN_REQUEST(load.symbols.debug_directories), "DIR", .help = "look for debug files here"},
    {"strict", 0, OPTION_FLAG, IN_REQUEST(strict), .help = "exit with 1 if there is any warning"},
    {0},
}};
/* clang-format on */

static struct error *check_usage(const struct request *request,
                                 const struct record_settings *settings)
{
    const struct record_options *options = &settings->options;
    bool counts_calls = options->gmon || options->library;
    if (!request->inputs.count == !options->pid)
        return error_usage(
            "record needs %sa command, as in `hotarc record -- ./prog input`, or -p PID",
            options->pid ? "either " : "");
    if (!uses_sampler(options) && (options->pid || options->seconds > 0 || options->method))
        return error_usage("-p, --seconds and --method apply only to the default collector");
    if (uses_sampler(options) && (options->collector || options->raw_folder))
        return error_usage("--collector and --keep-raw need an external collector, such as --perf; "
                           "the default one uses no library and writes only the profile");
    if (options->pid && settings->runs > 1)
        return error_usage("--runs needs a command to run");
    if (options->heap + options->perf + options->callgrind + options->gmon +
            (options->library != NULL) >
        1)
        return error_usage("choose only one of --heap, --perf, --callgrind, --gmon and --library");
    if (request->output && is_standard_output(request->output))
        return error_usage("-o must name a file: standard output belongs to the program");
    if (!settings->runs)
        return error_usage("--runs must be at least 1");
    if (options->frequency && (options->heap || options->callgrind || counts_calls))
        return error_usage("--frequency applies only to the default collector and --perf");
    if ((options->sample_bytes || options->dump_interval) && !options->heap)
        return error_usage("--sample-bytes and --interval need --heap");
    if (options->call_graph && !options->perf)
        return error_usage("--call-graph needs --perf");
    if (options->program && !options->gmon)
        return error_usage("--program needs --gmon");
    if (options->collector && counts_calls)
        return error_usage("--collector does not apply to --gmon and --library");
    return NULL;
}

/* out.3.pb.gz for out.pb.gz. The caller frees it. */
static char *name_run(const char *output, const char *number)
{
    struct text stem = output_stem(output);
    return string_format("%.*s.%s%s", TEXT_ARGS(stem), number, output + stem.length);
}

static char *number_run(const char *output, size_t run)
{
    AUTO_FREE char *number = string_format("%zu", run);
    return name_run(output, number);
}

/* Rows with neither their own cost nor calls would only fill the summary with start-up code. */
static size_t count_telling_rows(const struct slice *slice)
{
    AUTO(graph_deinit) struct graph graph;
    graph_init(&graph, slice, GRAPH_NODES);
    size_t count = 0;
    for (size_t node = 0; node < slice->nodes->count; node++)
        count += graph.costs[node].self != 0 || graph.costs[node].has_calls;
    return MAX(MIN(count, SUMMARY_ROWS), 1);
}

/* On standard error, as with time(1): standard output is the program's. */
static struct error *print_summary(struct request *request, struct loaded *sum, const char *written,
                                   struct warnings *warnings)
{
    request->metric = heap_summary_metric(sum->profile);
    terminal_settle_for(request, STDERR_FILENO);
    AUTO(prepared_deinit) struct prepared prepared = {0};
    AUTO(buffer_deinit) struct buffer text = {0};
    TRY(prepare(request, sum->profile, sum, warnings, &prepared));
    prepared.report.settings = NULL;
    if (request->report.rows == DEFAULT_ROWS)
        request->report.rows = count_telling_rows(&prepared.slice);
    buffer_putc(&text, '\n');
    write_heap_summary(&text, &prepared.report);
    write_run_summary(&text, &prepared.report);
    TRY(report_top(&prepared.report, &text));
    write_wrapper_hint(&text, &prepared.report);
    write_wait_summary(&text, &prepared.report);
    buffer_puts(&text, "Wrote ");
    escape_plain(&text, written);
    buffer_putc(&text, '\n');
    progress_hide(request->load.progress);
    fputs(buffer_string(&text), stderr);
    return NULL;
}

static void drop_notes(struct warnings *warnings)
{
    AUTO(warnings_deinit) struct warnings all = *warnings;
    *warnings = (struct warnings){0};
    array_each (warning, &all.list)
        if (warning->code)
            warnings_add(warnings, warning->code, "%s", warning->message);
}

/* Runs tend to have the same trouble, with slightly different figures. */
static void add_new_warnings(struct warnings *all, const struct warnings *more)
{
    AUTO(warnings_deinit) struct warnings fresh = {0};
    array_each (warning, &more->list)
        if (warning->code == NOTE || !warnings_contain(all, warning->code))
            warnings_add(&fresh, warning->code, "%s", warning->message);
    warnings_append(all, &fresh);
}

static void announce(const char *message)
{
    AUTO(warnings_deinit) struct warnings note = {0};
    warnings_note(&note, "%s", message);
    print_warnings("hotarc", &note);
}

static void keep_quiet(const char *message)
{
    (void)message;
}

/* `*done` counts the files written. The status is the first that is not 0. */
static struct error *record_runs(const struct request *request, const char *output,
                                 struct outcome *outcome, struct profile *sum, size_t *done)
{
    const struct record_settings *settings = request->settings;
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    for (bool interrupted = false; *done < settings->runs && !interrupted; ++*done) {
        if (*done && input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        AUTO_FREE char *numbered = settings->runs > 1 ? number_run(output, *done + 1) : NULL;
        AUTO(warnings_deinit) struct warnings warnings = {0};
        struct record_options options = settings->options;
        options.announce = settings->quiet ? keep_quiet : announce;
        /* The collectors use the same names in every run. */
        AUTO_FREE char *raw_folder = numbered && options.raw_folder
                                         ? string_format("%s/%zu", options.raw_folder, *done + 1)
                                         : NULL;
        if (raw_folder) {
            TRY(folder_make(options.raw_folder));
            options.raw_folder = raw_folder;
        }
        struct recording recording = {0};
        struct error *error = record(&request->inputs, &request->load, &options,
                                     numbered ? numbered : output, &warnings, &recording);
        if (!error)
            error = profile_merge(sum, recording.profile, 1, &warnings);
        profile_destroy(recording.profile);
        add_new_warnings(&outcome->warnings, &warnings);
        if (!outcome->status)
            outcome->status = recording.exit_status;
        interrupted = recording.interrupted;
        outcome->interrupted = recording.signal == SIGINT;
        TRY(error);
    }
    return NULL;
}

static struct error *run_record(struct request *request, struct outcome *outcome)
{
    const struct record_settings *settings = request->settings;
    TRY(check_usage(request, settings));
    const char *output = request->output ? request->output : DEFAULT_OUTPUT;
    struct profile *all_runs = profile_create();
    AUTO(loaded_deinit) struct loaded sum = {all_runs};
    size_t done = 0;
    struct error *error = record_runs(request, output, outcome, all_runs, &done);
    if (settings->quiet)
        drop_notes(&outcome->warnings);
    /* The program's own failure outranks ours. */
    if (error && outcome->status) {
        progress_hide(request->load.progress);
        print_error("hotarc", error);
        return NULL;
    }
    TRY(error);

    AUTO_FREE char *next = number_run(output, done + 1);
    if (settings->runs > 1 && is_regular_file(next))
        warnings_note(&outcome->warnings,
                      "%s is left from an earlier recording; do not take it for "
                      "one of these runs",
                      next);
    AUTO_FREE char *range = done > 1 ? string_format("{1..%zu}", done) : string_copy("1");
    AUTO_FREE char *all = name_run(output, range);
    return settings->quiet ? NULL
                           : print_summary(request, &sum, settings->runs > 1 ? all : output,
                                           &outcome->warnings);
}

const struct command record_command = {
    .name = "record",
    .operands = "-- COMMAND [ARGUMENT...] | -p PID",
    .summary = "run a program and profile it",
    .description =
        "Records where an unmodified program, with all its threads and children, computes\n"
        "and waits. It needs no root. It writes one profile with all names in it, and\n"
        "prints a summary on standard error. The program keeps its input, output and\n"
        "signals, and its exit status is passed on.\n",
    .examples = "hotarc record -- ./prog input.txt\n"
                "hotarc record -p 1234 --seconds 10\n"
                "hotarc record --heap -o server.pb.gz -- ./server\n"
                "hotarc record --runs 10 -o old.pb.gz -- ./bench\n",
    .uses_times = true,
    .groups = {&collector_options, &run_options, &result_options},
    .settings_size = sizeof(struct record_settings),
    .default_settings = &(const struct record_settings){.runs = 1},
    .takes_command = true,
    .run = run_record,
};
