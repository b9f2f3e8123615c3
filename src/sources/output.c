#include "sources/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

enum { NAME_ATTEMPTS = 100 };

static void drain(void *sink, const char *data, size_t size)
{
    struct output *output = sink;
    while (size && !output->failure) {
        ssize_t written = write(output->fd, data, size);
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

static void open_replacement(struct output *output, const char *path, const struct stat *old)
{
    output->target = old ? realpath(path, NULL) : NULL; /* a link stays a link */
    if (!output->target)
        output->target = string_copy(path);
    AUTO_FREE char *directory = path_directory(output->target);
    if (access("/proc/self/fd", X_OK) == 0)
        output->fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (output->fd < 0) /* not every file system has nameless files */
        take_temporary_name(output);
    if (output->fd >= 0 && old)
        fchmod(output->fd, old->st_mode & 0777);
}

struct error *output_open(struct output *output, const char *path)
{
    *output = (struct output){
        .buffer = {.drain = drain, .sink = output}, .open = true, .fd = -1, .name = path};
    struct stat old;
    if (is_standard_output(path) || strcmp(path, "/dev/stdout") == 0) {
        output->name = "standard output";
        output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (stat(path, &old) != 0) {
        open_replacement(output, path, NULL);
    } else if (S_ISREG(old.st_mode)) {
        open_replacement(output, path, &old);
    } else {
        output->fd = open(path, O_WRONLY | O_CLOEXEC);
    }
    return output->fd < 0 ? error_errno("cannot write %s", output->name) : NULL;
}

struct error *output_commit(struct output *output)
{
    buffer_flush(&output->buffer);
    if (!output->failure && output->target && !output->temporary && !take_temporary_name(output))
        output->failure = errno;
    if (close(output->fd) != 0 && !output->failure)
        output->failure = errno;
    output->fd = -1;
    if (!output->failure && output->target && rename(output->temporary, output->target) != 0)
        output->failure = errno;
    if (output->failure == EPIPE)
        return error_cancelled();
    errno = output->failure;
    if (output->failure)
        return error_errno("cannot write %s", output->name);
    free(output->temporary);
    output->temporary = NULL;
    return NULL;
}

void output_deinit(struct output *output)
{
    if (output->open)
        close_fd(&output->fd);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->target);
    buffer_deinit(&output->buffer);
    *output = (struct output){0};
}

struct error *output_write_file(const char *path, const void *data, size_t size)
{
    AUTO(output_deinit) struct output output = {0};
    TRY(output_open(&output, path));
    drain(&output, data, size);
    return output_commit(&output);
}
