#include "load/remote/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/parallel.h"
#include "load/remote/server.h"
#include "load/remote/server_replies.h"
#include "sources/address.h"
#include "sources/output.h"

enum { MAX_EQUAL_NAMES = 10000 };

struct fetching {
    const char *folder;
    const char *program;
    struct progress *progress;
    time_t started;
    struct timespec stopwatch;
    atomic_uint_fast64_t milliseconds_shown;

    /* By URL. */
    struct server *servers;
    struct error **errors;
    char **paths;
};

static char *choose_folder(const struct remote_options *options)
{
    const char *variable = getenv("PPROF_TMPDIR");
    const char *home = getenv("HOME");
    if (options->save_directory)
        return string_copy(options->save_directory);
    if (variable && *variable)
        return string_copy(variable);
    return path_join(home && *home ? home : ".", "pprof");
}

/* Before fetching, so that a long wait is not in vain. */
static struct error *prepare_folder(const char *folder)
{
    for (const char *end = folder; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *parent = string_copy_n(folder, (size_t)(end - folder));
        if (access(parent, F_OK) != 0 && mkdir(parent, 0777) != 0 && errno != EEXIST)
            return error_errno("cannot make the folder %s for fetched profiles (see --save-dir)",
                               folder);
    }
    AUTO_FREE char *inside = path_join(folder, ".");
    return *folder && access(inside, W_OK) == 0
               ? NULL
               : error_errno("cannot keep fetched profiles in '%s' (see --save-dir)", folder);
}

/* PROGRAM.TIME.HOST.pprof.PAGE */
static void name_file(const struct fetching *fetching, const struct server *server,
                      struct buffer *name)
{
    struct url url = url_parse(server->page);
    const char *program = fetching->program ? fetching->program : server->program;
    AUTO_FREE char *page = string_copy_n(url.path.data, url.path.length);
    append_name_part(name,
                     text_of(program && *path_base(program) ? path_base(program) : "profile"));
    buffer_printf(name, ".%lld.", (long long)fetching->started);
    append_name_part(name, url.host);
    buffer_puts(name, ".pprof.");
    append_name_part(name, text_of(path_base(page)));
}

/* The name is claimed first, so that no file or link already there is ever written through. */
static struct error *save(const struct fetching *fetching, const struct server *server, char **path)
{
    AUTO(buffer_deinit) struct buffer name = {0};
    name_file(fetching, server, &name);
    size_t plain_size = name.size;
    for (int copy = 2;; copy++) {
        AUTO_FREE char *wanted = path_join(fetching->folder, buffer_string(&name));
        AUTO(close_fd) int fd = open(wanted, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd < 0 && (errno != EEXIST || copy > MAX_EQUAL_NAMES))
            return error_errno("cannot write %s", wanted);
        if (fd >= 0) {
            struct error *error =
                output_write_file(wanted, server->contents.data, server->contents.size);
            if (error)
                unlink(wanted);
            else
                *path = string_copy(wanted);
            return error;
        }
        name.size = plain_size;
        buffer_printf(&name, ".%d", copy);
    }
}

/* Every thread that waits calls this, and whichever comes first moves the bar. */
static void show_time(void *context)
{
    struct fetching *fetching = context;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint_fast64_t elapsed = (uint_fast64_t)((now.tv_sec - fetching->stopwatch.tv_sec) * 1000 +
                                            (now.tv_nsec - fetching->stopwatch.tv_nsec) / 1000000);
    uint_fast64_t shown = fetching->milliseconds_shown;
    if (elapsed > shown &&
        atomic_compare_exchange_strong(&fetching->milliseconds_shown, &shown, elapsed))
        progress_advance(fetching->progress, elapsed - shown);
}

static void fetch_one(void *context, size_t task, size_t worker)
{
    (void)worker;
    struct fetching *fetching = context;
    struct server *server = &fetching->servers[task];
    fetching->errors[task] = server_fetch(server);
    if (!fetching->errors[task])
        fetching->errors[task] = save(fetching, server, &fetching->paths[task]);
    buffer_deinit(&server->contents);
}

static void begin_progress(struct fetching *fetching, const string_array *urls,
                           const struct remote_options *options)
{
    uint64_t seconds = 0;
    array_each (url, urls) {
        uint64_t its_own = server_sampling_seconds(*url, options);
        seconds = MAX(seconds, its_own);
    }
    const char *verb = seconds ? "profiling" : "fetching from";
    AUTO_FREE char *label =
        urls->count > 1 ? string_format("%s %zu hosts", verb, urls->count)
                        : string_format("%s %.*s", verb, TEXT_ARGS(url_parse(urls->items[0]).host));
    clock_gettime(CLOCK_MONOTONIC, &fetching->stopwatch);
    progress_step(fetching->progress, label, seconds * 1000);
}

/* Takes over the errors. */
static struct error *sum_up(struct fetching *fetching, size_t count, struct warnings *warnings)
{
    size_t saved = 0;
    const char *path = NULL;
    for (size_t i = 0; i < count; i++) {
        saved += fetching->paths[i] != NULL;
        path = fetching->paths[i] ? fetching->paths[i] : path;
    }
    if (count == 1 && !saved)
        return fetching->errors[0];
    for (size_t i = 0; i < count; i++) {
        if (fetching->errors[i])
            warnings_add(warnings, WARN_HOST_FAILED, "%s%s", fetching->errors[i]->message,
                         saved ? "; going on without this host" : "");
        error_destroy(fetching->errors[i]);
        warnings_append(warnings, &fetching->servers[i].warnings);
    }
    if (saved == 1)
        warnings_note(warnings, "saved the profile as %s", path);
    else if (saved)
        warnings_note(warnings, "saved %zu profiles in %s", saved, fetching->folder);
    return saved ? NULL : error_create("none of the %zu hosts gave a profile", count);
}

struct error *remote_fetch(const string_array *urls, const char *program,
                           const struct load_options *options, struct warnings *warnings,
                           char **paths)
{
    const struct remote_options *remote = &options->remote;
    AUTO(http_release) struct http *http = NULL;
    TRY(http_create(&(struct http_credentials){remote->certificate, remote->key, remote->authority},
                    &http));
    AUTO_FREE char *folder = choose_folder(remote);
    TRY(prepare_folder(folder));

    AUTO_FREE struct server *servers = allocate(urls->count, sizeof *servers);
    AUTO_FREE struct error **errors = allocate(urls->count, sizeof(struct error *));
    struct fetching fetching = {
        folder, program, options->progress, time(NULL), .servers = servers, .errors = errors};
    fetching.paths = paths;
    for (size_t i = 0; i < urls->count; i++) {
        servers[i] = (struct server){http, options, urls->items[i], !program, show_time, &fetching};
        paths[i] = NULL;
    }
    begin_progress(&fetching, urls, remote);
    /* The threads mostly wait, and all hosts should be sampled over the same seconds. */
    parallel_for(urls->count, urls->count, fetch_one, &fetching);
    struct error *error = sum_up(&fetching, urls->count, warnings);
    for (size_t i = 0; i < urls->count; i++)
        server_deinit(&servers[i]);
    return error;
}
