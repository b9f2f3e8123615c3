#include "sources/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"

static bool is_runnable(const char *path)
{
    return is_regular_file(path) && access(path, X_OK) == 0;
}

char *tool_find(const char *name)
{
    if (strchr(name, '/'))
        return is_runnable(name) ? string_copy(name) : NULL;
    const char *variable = getenv("PATH");
    for (struct text list = text_of(variable ? variable : "/usr/bin:/bin"); list.length;) {
        struct text directory = text_take_until(&list, ':');
        char *path =
            string_format("%.*s%s/%s", TEXT_ARGS(directory), directory.length ? "" : ".", name);
        if (is_runnable(path))
            return path;
        free(path);
    }
    return NULL;
}

/* `streams` become its standard input, output and error; -1 keeps ours. */
static struct error *spawn(const char *const *argv, const char *package, const int streams[3],
                           pid_t *child)
{
    AUTO_FREE char *path = tool_find(argv[0]);
    if (!path)
        return error_create("cannot find the program '%s'; install the package %s", argv[0],
                            package);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        if (streams[fd] >= 0)
            posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
    errno = posix_spawn(child, path, &actions, NULL, (char *const *)argv, environ);
    struct error *error = errno ? error_errno("cannot run %s", path) : NULL;
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static struct error *await(const char *name, pid_t child)
{
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return error_errno("cannot wait for %s", name);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
        return error_cancelled();
    if (WIFSIGNALED(status))
        return error_create("%s was ended by signal %d", name, WTERMSIG(status));
    return status ? error_create("%s failed with status %d", name, WEXITSTATUS(status)) : NULL;
}

static struct error *read_back(int fd, const char *name, struct buffer *contents)
{
    lseek(fd, 0, SEEK_SET);
    return read_to_end(fd, name, UINT64_MAX, contents);
}

static struct error *add_complaint(struct error *error, int fd)
{
    AUTO(buffer_deinit) struct buffer complaints = {0};
    error_destroy(read_back(fd, "", &complaints));
    struct text rest = text_of(buffer_string(&complaints));
    struct text first = text_take_until(&rest, '\n');
    if (first.length) {
        AUTO_FREE char *status = error->message;
        error->message = string_format("%s: %.*s", status, TEXT_ARGS(first));
    }
    return error;
}

struct error *tool_filter(const char *const *argv, const char *package, struct bytes input,
                          struct buffer *output)
{
    /* Files in memory, unlike pipes, cannot deadlock. */
    AUTO(close_fd) int in = memfd_create("input", MFD_CLOEXEC);
    AUTO(close_fd) int out = memfd_create("output", MFD_CLOEXEC);
    AUTO(close_fd) int complaints = memfd_create("complaints", MFD_CLOEXEC);
    if (in < 0 || out < 0 || complaints < 0 ||
        pwrite(in, input.data, input.size, 0) != (ssize_t)input.size)
        return error_errno("cannot prepare to run %s", argv[0]);

    pid_t child = 0;
    TRY(spawn(argv, package, (int[]){in, out, complaints}, &child));
    struct error *error = await(argv[0], child);
    return error ? add_complaint(error, complaints) : read_back(out, argv[0], output);
}

struct error *tool_launch(const char *const *argv, const char *package, bool wait)
{
    AUTO(close_fd) int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    pid_t child = 0;
    TRY(spawn(argv, package, (int[]){nothing, STDERR_FILENO, -1}, &child));
    return wait ? await(argv[0], child) : NULL;
}

struct error *tool_browse(const char *path)
{
    AUTO_FREE char *absolute = realpath(path, NULL); /* and so never taken for an option */
    if (!absolute)
        return error_errno("%s", path);
    const char *browser = getenv("BROWSER");
    const char *argv[] = {browser && *browser ? browser : "xdg-open", absolute, NULL};
    return tool_launch(argv, "xdg-utils, or set BROWSER", false);
}
