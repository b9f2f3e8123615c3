#include "sources/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/files.h"
#include "base/text.h"
#include "sources/child.h"

enum { NAME_ATTEMPTS = 100, MAX_LINKS = 40 };

static bool has_more_lines(struct text text, size_t count)
{
    for (; text.length && count; count--)
        text_take_until(&text, '\n');
    return text.length > 0;
}

/* The first block of a text decides. If the pager cannot be started, the terminal gets the text. */
static void start_pager(struct output *output, struct text first)
{
    struct paging paging = output->paging;
    output->paging = (struct paging){0};
    if (!has_more_lines(first, paging.rows - 1)) /* the prompt takes a row */
        return;
    AUTO(owned_strings_deinit) string_array environment = {0};
    environment_init(&environment);
    /* Whatever else its user wants of less, it must let our colours and UTF-8 through. */
    const char *options = getenv("LESS");
    environment_set(&environment, "LESS", "-R %s", options ? options : "-FX");
    if (!getenv("LESSCHARSET"))
        environment_set(&environment, "LESSCHARSET", "utf-8");
    error_destroy(pipeline_start(&output->pager, paging.command, &environment));
}

static void drain(void *sink, const char *data, size_t size)
{
    struct output *output = sink;
    if (!output->target)
        progress_hide(output->progress);
    if (output->paging.command)
        start_pager(output, (struct text){data, size});
    while (size && !output->failure && !is_cancelled()) {
        ssize_t written = write(output->pager.pid ? output->pager.fd : output->fd, data, size);
        if (written >= 0) {
            data += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            output->failure = errno;
        }
    }
}

/* Creates the file under a free temporary name, or gives that name to the open, nameless file. */
static bool take_temporary_name(struct output *output)
{
    AUTO_FREE char *directory = path_directory(output->target);
    AUTO_FREE char *nameless = string_format("/proc/self/fd/%d", output->fd);
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char *path = string_format("%s/.hotarc-%ld-%d.tmp", directory, (long)getpid(), attempt);
        int result = output->fd >= 0
                         ? linkat(AT_FDCWD, nameless, AT_FDCWD, path, AT_SYMLINK_FOLLOW)
                         : (output->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (result >= 0) {
            output->temporary = path;
            return true;
        }
        free(path);
        if (errno != EEXIST)
            break;
    }
    return false;
}

/* Where a chain of links ends, also if nothing is there yet. The caller frees it. */
static char *follow_links(const char *path)
{
    char *current = string_copy(path);
    char next[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MAX_LINKS && (length = readlink(current, next, sizeof next - 1)) > 0; i++) {
        next[length] = '\0';
        AUTO_FREE char *directory = path_directory(current);
        free(current);
        current = next[0] == '/' ? string_copy(next) : path_join(directory, next);
    }
    return current;
}

/* The open descriptor that a path stands for, or -1. What it leads to is not ours to replace. */
static int descriptor_named(const char *path)
{
    if (is_standard_output(path) || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    struct text rest = text_of(path);
    uint64_t fd;
    return (text_take(&rest, "/dev/fd/") || text_take(&rest, "/proc/self/fd/")) &&
                   text_to_u64(rest, &fd) && fd <= INT_MAX
               ? (int)fd
               : -1;
}

static void open_replacement(struct output *output, const char *path, const struct stat *old)
{
    output->target = follow_links(path); /* a link stays a link */
    AUTO_FREE char *directory = path_directory(output->target);
    if (access("/proc/self/fd", X_OK) == 0)
        output->fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (output->fd < 0) /* not every file system has nameless files */
        take_temporary_name(output);
    if (output->fd >= 0 && old)
        fchmod(output->fd, old->st_mode & 0777);
}

static struct error *error_cannot_write(const struct output *output, int cause)
{
    errno = cause;
    return cause == EPIPE || is_cancelled()
               ? error_cancelled()
               : error_as(ERROR_OUTPUT, error_errno("cannot write %s", output->name));
}

struct error *output_open(struct output *output, const char *path)
{
    *output = (struct output){
        .buffer = {.drain = drain, .sink = output}, .open = true, .fd = -1, .name = path};
    struct stat old;
    int descriptor = descriptor_named(path);
    if (descriptor >= 0) {
        output->name = descriptor == STDOUT_FILENO ? "standard output" : path;
        output->fd = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    } else if (stat(path, &old) != 0) {
        if (errno == ENOENT && *path)
            open_replacement(output, path, NULL);
    } else if (S_ISREG(old.st_mode)) {
        if (access(path, W_OK) == 0) /* renaming would not ask */
            open_replacement(output, path, &old);
    } else {
        output->fd = open(path, O_WRONLY | O_CLOEXEC);
    }
    return output->fd < 0 ? error_cannot_write(output, errno) : NULL;
}

struct error *output_flush(struct output *output)
{
    buffer_flush(&output->buffer);
    if (output->pager.pid && output->failure == EPIPE) /* the user has seen enough */
        output->failure = 0;
    return output->failure || is_cancelled() ? error_cannot_write(output, output->failure) : NULL;
}

struct error *output_commit(struct output *output)
{
    TRY(output_flush(output));
    if (pipeline_finish(&output->pager))
        return error_as(ERROR_OUTPUT,
                        error_create("cannot run the pager; change PAGER, or give --no-pager"));
    if (output->target && !output->temporary && !take_temporary_name(output))
        output->failure = errno;
    if (close(output->fd) != 0 && !output->failure)
        output->failure = errno;
    output->fd = -1;
    if (!output->failure && output->target && rename(output->temporary, output->target) != 0)
        output->failure = errno;
    if (output->failure)
        return error_cannot_write(output, output->failure);
    free(output->temporary);
    output->temporary = NULL;
    return NULL;
}

void output_deinit(struct output *output)
{
    pipeline_finish(&output->pager);
    if (output->open)
        close_fd(&output->fd);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->target);
    buffer_deinit(&output->buffer);
    *output = (struct output){0};
}

bool output_replaces(const char *path, const char *other)
{
    struct stat written;
    struct stat kept;
    return descriptor_named(path) < 0 && stat(path, &written) == 0 && S_ISREG(written.st_mode) &&
           stat(other, &kept) == 0 && written.st_dev == kept.st_dev &&
           written.st_ino == kept.st_ino;
}

struct error *output_write_file(const char *path, const void *data, size_t size)
{
    AUTO(output_deinit) struct output output = {0};
    TRY(output_open(&output, path));
    drain(&output, data, size);
    return output_commit(&output);
}
