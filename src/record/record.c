#include "record/record.h"

#include <unistd.h>

#include "base/files.h"
#include "model/units.h"
#include "record/collectors/collector.h"
#include "sources/folder.h"
#include "sources/tool.h"
#include "symbols/binary/open.h"

/* Sampling that saw less than this part of the CPU time has missed something. */
#define ENOUGH_COVERAGE 0.8
/* Nanoseconds that starting, ending and the last unfinished period may account for. */
#define UNSEEN_ANYWAY 50e6

static const struct collector *choose_collector(const struct record_options *options)
{
    if (options->heap)
        return &heap_collector;
    if (options->perf)
        return &perf_collector;
    if (options->callgrind)
        return &callgrind_collector;
    if (options->gmon)
        return &gmon_collector;
    return options->library ? &library_collector : &cpu_collector;
}

static struct error *find_program(struct session *session)
{
    const char *name = session->name;
    session->path = tool_find(name);
    if (session->path) {
        error_destroy(binary_open(session->path, &session->program));
        return NULL;
    }
    if (strchr(name, '/'))
        return access(name, F_OK) == 0 ? error_create("cannot run %s: it is not executable", name)
                                       : error_errno("cannot run %s", name);
    return is_regular_file(name)
               ? error_create("cannot run %s: it is not on PATH; did you mean ./%s?", name, name)
               : error_create("cannot run %s: it is not on PATH", name);
}

static void session_deinit(struct session *session)
{
    const struct collector *collector = choose_collector(session->options);
    if (collector->release)
        collector->release(session);
    series_deinit(&session->series);
    error_destroy(perf_session_stop(&session->perf));
    child_deinit(&session->child);
    scratch_release(&session->scratch);
    binary_destroy(session->program);
    owned_strings_deinit(&session->environment);
    owned_strings_deinit(&session->launcher);
    free(session->path);
}

static struct error *run_program(struct session *session, const struct collector *collector,
                                 struct signal_guard *guard)
{
    AUTO_FREE string_array argv = {0};
    array_each (word, &session->launcher)
        array_push(&argv, *word);
    const char *path = argv.count ? argv.items[0] : session->path;
    array_each (word, session->command)
        array_push(&argv, *word);
    array_push(&argv, NULL);
    progress_hide(session->load->progress);
    TRY(child_create(&session->child, path, argv.items, &session->environment, guard));
    if (collector->attach)
        TRY(collector->attach(session));
    TRY(child_start(&session->child));
    while (!child_wait(&session->child, guard))
        if (collector->tend)
            collector->tend(session);
    return NULL;
}

static struct error *keep_raw_files(const string_array *files, const char *folder)
{
    array_each (file, files) {
        AUTO(buffer_deinit) struct buffer contents = {0};
        AUTO_FREE char *copy = path_join(folder, path_base(*file));
        TRY(read_regular_file(*file, UINT64_MAX, &contents));
        if (contents.size)
            TRY(output_write_file(copy, contents.data, contents.size));
    }
    return NULL;
}

static void check_coverage(const struct session *session, const struct collector *collector,
                           struct profile *profile)
{
    if (!collector->coverage_advice ||
        profile->metrics.items[profile->default_metric].unit != UNIT_NANOSECONDS)
        return;
    const struct child *child = &session->child;
    double sampled = samples_total(&profile->samples, profile->default_metric);
    double used = child->user_time + child->system_time;
    double expected = collector->may_miss_kernel ? child->user_time : used;
    if (sampled >= ENOUGH_COVERAGE * expected - MAX(UNSEEN_ANYWAY, profile->period))
        return;
    AUTO_FREE char *finding = string_format(
        "the samples cover %s of the %s of CPU time that was used (%s)",
        quantity_format(sampled, UNIT_NANOSECONDS, NULL).text,
        quantity_format(used, UNIT_NANOSECONDS, NULL).text, percent_format(sampled, used).text);
    warnings_add(session->warnings, WARN_LOW_COVERAGE, "%s; %s", finding,
                 collector->coverage_advice);
    profile_add_comment(profile, finding);
}

/* A run that failed early would otherwise pass for a fast one. */
static void note_failure(const struct session *session, struct profile *profile)
{
    const struct child *child = &session->child;
    if (!child->exit_status)
        return;
    AUTO_FREE char *ending =
        string_format(child->signal ? "%s was ended by signal %d" : "%s exited with status %d",
                      session->name, child->signal ? child->signal : child->exit_status);
    warnings_note(session->warnings, "%s; the profile covers what it did until then", ending);
    profile_add_comment(profile, ending);
}

static struct error *record_guarded(struct session *session, struct signal_guard *guard,
                                    struct recording *recording)
{
    const struct collector *collector = choose_collector(session->options);
    const char *raw_folder = session->options->raw_folder;
    /* Whatever can be found wrong before a long run is. */
    AUTO(output_deinit) struct output output = {0};
    TRY(find_program(session));
    TRY(output_open(&output, session->output));
    TRY(scratch_create(&session->scratch));
    TRY(collector->prepare(session));
    if (raw_folder)
        TRY(folder_make(raw_folder));

    TRY(run_program(session, collector, guard));
    recording->exit_status = session->child.exit_status;
    recording->signal = session->child.signal;
    TRY(perf_session_stop(&session->perf));

    AUTO(owned_strings_deinit) string_array files = {0};
    TRY(folder_list(session->scratch, &files));
    if (raw_folder)
        TRY(keep_raw_files(&files, raw_folder));
    TRY(collector->gather(session, &files, &recording->profile));
    check_coverage(session, collector, recording->profile);
    note_failure(session, recording->profile);
    TRY(write_profile(recording->profile, &output));
    return series_commit(&session->series, recording->profile, &output);
}

struct error *record(const string_array *command, const struct load_options *load,
                     const struct record_options *options, const char *output,
                     struct warnings *warnings, struct recording *recording)
{
    struct session session = {command, load, options, output, warnings, command->items[0]};
    environment_init(&session.environment);
    /* It lasts until the file is written, so that a second Ctrl-C does not cost the profile. */
    struct signal_guard guard;
    signal_guard_init(&guard);
    struct error *error = record_guarded(&session, &guard, recording);
    session_deinit(&session);
    signal_guard_deinit(&guard);
    recording->interrupted = guard.interruption || session.child.signal;
    return error;
}
