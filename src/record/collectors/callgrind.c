/* Exact counts of instructions and calls, from Valgrind, for a command and its children. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/lines.h"
#include "model/module_shares.h"
#include "record/collectors/collector.h"
#include "sources/folder.h"
#include "sources/tool.h"

#define DUMP_PREFIX "callgrind.out."
#define LOG_PREFIX "valgrind.log."

static const char *const fixed_options[] = {
    "--command-line-only=yes", /* a .valgrindrc must not change the counts */
    "--tool=callgrind", "--quiet", "--vgdb=no", "--trace-children=yes",
    "--fair-sched=try", /* else a thread that spins can starve the one that it waits for */
    /* A child inherits its parent's counts, and exec loses them. A dump saves and zeroes them. */
    "--dump-before=fork", "--dump-before=_Fork", "--dump-before=vfork", "--dump-before=posix_spawn",
    "--dump-before=posix_spawn@*", "--dump-before=posix_spawnp", "--dump-before=posix_spawnp@*",
    "--dump-before=execve", "--dump-before=execveat", "--dump-before=fexecve"};

/* Valgrind expands % in the names of its files. */
static char *file_option(const struct session *session, const char *option, const char *prefix)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s=", option);
    for (const char *at = session->scratch; *at; at++)
        buffer_repeat(&text, *at, *at == '%' ? 2 : 1);
    buffer_printf(&text, "/%s%%p", prefix);
    return buffer_release(&text);
}

static struct error *prepare_callgrind(struct session *session)
{
    const char *name = session->options->collector ? session->options->collector : "valgrind";
    char *valgrind = tool_find(name);
    if (!valgrind)
        return error_create("cannot find the program %s; install the package valgrind", name);
    array_push(&session->launcher, valgrind);
    for (size_t i = 0; i < COUNT_OF(fixed_options); i++)
        array_push(&session->launcher, string_copy(fixed_options[i]));
    array_push(&session->launcher, file_option(session, "--callgrind-out-file", DUMP_PREFIX));
    array_push(&session->launcher, file_option(session, "--log-file", LOG_PREFIX));
    array_push(&session->launcher, string_copy("--"));
    return NULL;
}

/*
 * After exec, Valgrind numbers a process's dumps from 1 again, over the earlier ones. So each is
 * renamed as soon as it is written, long before Valgrind can have started anew. SIGCHLD is the
 * signal that ends a wait for the program.
 */
static struct error *watch_dumps(struct session *session)
{
    int watch = session->dump_watch = inotify_init1(IN_CLOEXEC);
    if (watch < 0 || inotify_add_watch(watch, session->scratch, IN_CLOSE_WRITE) < 0 ||
        fcntl(watch, F_SETOWN, getpid()) != 0 || fcntl(watch, F_SETFL, O_ASYNC | O_NONBLOCK) != 0 ||
        fcntl(watch, F_SETSIG, SIGCHLD) != 0)
        return error_errno("cannot watch %s with inotify", session->scratch);
    return NULL;
}

static bool is_empty(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 || !status.st_size;
}

static void put_dumps_aside(struct session *session)
{
    _Alignas(struct inotify_event) char events[4096];
    for (ssize_t size; (size = read(session->dump_watch, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            at += sizeof *event + event->len;
            if (!event->len || !starts_with(event->name, DUMP_PREFIX))
                continue;
            AUTO_FREE char *path = path_join(session->scratch, event->name);
            AUTO_FREE char *aside = string_format("%s-%zu", path, ++session->dump_count);
            if (!is_empty(path))
                rename(path, aside);
        }
    }
}

/* The first thing that Valgrind said, or NULL. Its lines start with "==PID== ". */
static char *first_complaint(const string_array *files)
{
    array_each (file, files) {
        if (!starts_with(path_base(*file), LOG_PREFIX))
            continue;
        AUTO(buffer_deinit) struct buffer log = {0};
        error_destroy(read_regular_file(*file, 1 << 20, &log));
        for (struct lines lines = lines_of(text_of(buffer_string(&log))); lines_next(&lines);) {
            struct text line = lines.line;
            if (text_starts_with(line, "==") || text_starts_with(line, "--"))
                text_take_word(&line);
            line = text_trim(line);
            if (line.length)
                return string_copy_n(line.data, line.length);
        }
    }
    return NULL;
}

/* Each process has a main program. The one that did the most work names the profile. */
static void keep_busiest_main(struct profile *profile)
{
    AUTO_FREE struct module_share *shares = module_shares(profile, profile->default_metric, false);
    struct module *modules = profile->modules.items;
    uint32_t busiest = NO_ID;
    for (uint32_t id = 0; id < profile->modules.count; id++)
        if (modules[id].is_main &&
            (busiest == NO_ID || shares[id].all.self > shares[busiest].all.self))
            busiest = id;
    for (uint32_t id = 0; id < profile->modules.count; id++)
        modules[id].is_main = id == busiest;
}

static struct error *gather_callgrind(struct session *session, const string_array *files,
                                      struct profile **profile)
{
    close(session->dump_watch);
    AUTO_FREE string_array dumps = {0};
    size_t unfinished = 0;
    array_each (file, files) {
        if (!starts_with(path_base(*file), DUMP_PREFIX))
            continue;
        if (is_empty(*file))
            unfinished++;
        else
            array_push(&dumps, *file);
    }
    AUTO_FREE char *complaint = first_complaint(files);
    if (!dumps.count && complaint)
        return error_create("no profile was written; Valgrind says: %s", complaint);
    if (!dumps.count)
        return error_create("no profile was written: Valgrind %s",
                            session->child.signal ? "was killed before it could write one"
                                                  : "could not start the program");
    if (complaint && session->child.exit_status)
        warnings_note(session->warnings, "Valgrind says: %s", complaint);
    if (unfinished)
        warnings_add(session->warnings, WARN_LOW_COVERAGE,
                     "the counts of %zu %s missing: Valgrind writes them when a process ends, "
                     "unless by SIGKILL; make the command wait for what it starts",
                     unfinished, unfinished == 1 ? "process are" : "processes are");

    AUTO(draft_deinit) struct draft draft = {0};
    TRY(draft_read(&draft, &(struct inputs){.profiles = dumps}, session->load, session->warnings));
    struct profile *sum = draft.batches.list.items[0].profile;
    keep_busiest_main(sum);
    sum->origin_count = sum->origins.count = 1; /* the dumps are parts of one run */
    return finish_draft(session, &draft, profile);
}

const struct collector callgrind_collector = {
    .prepare = prepare_callgrind,
    .attach = watch_dumps,
    .tend = put_dumps_aside,
    .gather = gather_callgrind,
};
