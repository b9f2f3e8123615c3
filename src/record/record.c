#include "record/record.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files.h"
#include "model/units.h"
#include "record/collectors/collector.h"
#include "record/sampler/procfs.h"
#include "record/saving.h"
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
    return options->library ? &library_collector : &sampler_collector;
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

static struct error *find_process(struct session *session)
{
    pid_t pid = session->options->pid;
    struct thread_status status;
    struct thread_stat stat;
    if (!read_thread_status(pid, &status) || !read_thread_stat(pid, &stat))
        return error_create("there is no process %d", pid);
    if (status.pid != pid)
        return error_create("%d is a thread; its process is %d", pid, status.pid);
    session->name = session->path = string_copy(stat.name);
    return NULL;
}

/* After --seconds the program runs on, and its exit status is still ours to pass on. */
static void outlast_program(struct session *session, bool was_saved)
{
    if (!session->outlives_recording || !session->child.pid)
        return;
    AUTO_FREE char *message =
        string_format("%s %s; waiting for %s to end", was_saved ? "wrote" : "could not write",
                      session->output, session->name);
    progress_hide(session->load->progress);
    session->options->announce(message);
    while (!child_wait(&session->child, session->guard))
        continue;
}

static void session_deinit(struct session *session)
{
    series_deinit(&session->series);
    error_destroy(perf_session_stop(&session->perf));
    child_deinit(&session->child);
    scratch_release(&session->scratch);
    binary_destroy(session->program);
    owned_strings_deinit(&session->environment);
    owned_strings_deinit(&session->launcher);
    free(session->path);
}

static struct error *create_child(struct session *session)
{
    AUTO_FREE string_array argv = {0};
    array_each (word, &session->launcher)
        array_push(&argv, *word);
    const char *path = argv.count ? argv.items[0] : session->path;
    array_each (word, session->command)
        array_push(&argv, *word);
    array_push(&argv, NULL);
    return child_create(&session->child, path, argv.items, &session->environment, session->guard);
}

static struct error *run_program(struct session *session, const struct collector *collector)
{
    bool is_attached = session->options->pid;
    progress_hide(session->load->progress);
    if (!is_attached)
        TRY(create_child(session));
    if (collector->attach)
        TRY(collector->attach(session));
    if (is_attached)
        progress_step(session->load->progress, "recording; Ctrl-C ends it", 0);
    else
        TRY(child_start(&session->child));
    if (collector->await)
        collector->await(session);
    while (!collector->await && !child_wait(&session->child, session->guard))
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
    warnings_add(session->warnings, WARN_LOW_COVERAGE,
                 "the samples cover %s of the %s of CPU time that was used (%s); %s",
                 quantity_format(sampled, UNIT_NANOSECONDS, NULL).text,
                 quantity_format(used, UNIT_NANOSECONDS, NULL).text,
                 percent_format(sampled, used).text, collector->coverage_advice);
}

/* A run that failed early would otherwise pass for a fast one. */
static void note_failure(const struct session *session, struct profile *profile)
{
    const struct child *child = &session->child;
    if (session->outlives_recording || !child->exit_status)
        return;
    AUTO_FREE char *ending =
        string_format(child->signal ? "%s was ended by signal %d" : "%s exited with status %d",
                      session->name, child->signal ? child->signal : child->exit_status);
    warnings_note(session->warnings, "%s; the profile covers what it did until then", ending);
    profile_add_comment(profile, ending);
}

/* What the collector wrote until then is still worth having. */
static struct error *stop_collector(struct session *session)
{
    struct error *error = perf_session_stop(&session->perf);
    struct statvfs disk;
    if (!session->scratch || statvfs(session->scratch, &disk) != 0 || disk.f_bavail ||
        !disk.f_blocks)
        return error;
    error_destroy(error);
    return error_create("the disk that holds %s is full; set TMPDIR to a larger one",
                        session->scratch);
}

static struct error *gather(struct session *session, const struct collector *collector,
                            struct profile **profile)
{
    struct error *failure = stop_collector(session);
    if (failure)
        warnings_add(session->warnings, WARN_LOST_SAMPLES, "the recording was cut short: %s",
                     failure->message);
    error_destroy(failure);
    AUTO(owned_strings_deinit) string_array files = {0};
    if (session->scratch)
        TRY(folder_list(session->scratch, &files));
    if (session->options->raw_folder)
        TRY(keep_raw_files(&files, session->options->raw_folder));
    TRY(collector->gather(session, &files, profile));
    check_coverage(session, collector, *profile);
    note_failure(session, *profile);
    array_each (warning, &session->warnings->list)
        profile_add_caveat(*profile, *warning);
    return NULL;
}

static struct error *record_session(struct session *session, const struct collector *collector,
                                    struct profile **profile)
{
    /* Whatever can be found wrong before a long run is. */
    AUTO(output_deinit) struct output output = {0};
    TRY(session->options->pid ? find_process(session) : find_program(session));
    TRY(output_open(&output, session->output));
    if (!collector->await)
        TRY(scratch_create(&session->scratch));
    TRY(collector->prepare(session));
    if (session->options->raw_folder)
        TRY(folder_make(session->options->raw_folder));

    TRY(run_program(session, collector));
    TRY(keep_scratch(&session->scratch, gather(session, collector, profile)));
    return save_recording(*profile, &session->series, &output);
}

struct error *record(const string_array *command, const struct load_options *load,
                     const struct record_options *options, const char *output,
                     struct warnings *warnings, struct recording *recording)
{
    /* It lasts until the file is written, so that a second Ctrl-C does not cost the profile. */
    struct signal_guard guard;
    signal_guard_init(&guard);
    struct session session = {command,
                              load,
                              options,
                              output,
                              warnings,
                              &guard,
                              command->count ? command->items[0] : NULL};
    environment_init(&session.environment);
    const struct collector *collector = choose_collector(options);
    struct error *error = record_session(&session, collector, &recording->profile);
    if (collector->release)
        collector->release(&session);
    outlast_program(&session, !error);
    if (session.child.has_started) {
        recording->exit_status = session.child.exit_status;
        recording->signal = session.child.signal;
    }
    session_deinit(&session);
    signal_guard_deinit(&guard);
    recording->interrupted = guard.interruption || recording->signal;
    return error;
}
