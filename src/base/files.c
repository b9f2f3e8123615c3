#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_directory(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? string_copy_n(path, MAX((size_t)(slash - path), 1)) : string_copy(".");
}

char *path_join(const char *directory, const char *name)
{
    bool has_slash = text_ends_with(text_of(directory), "/");
    return string_format("%s%s%s", directory, has_slash ? "" : "/", name + strspn(name, "/"));
}

char *path_normalize(const char *path)
{
    struct buffer out = {0};
    size_t fixed = path[0] == '/'; /* the start that ".." cannot remove */
    buffer_add(&out, "/", fixed);
    for (struct text rest = text_of(path); rest.length;) {
        struct text part = text_take_until(&rest, '/');
        if (!part.length || text_is(part, "."))
            continue;
        if (text_is(part, "..") && out.size > fixed) {
            for (out.size--; out.size > fixed && out.data[out.size - 1] != '/';)
                out.size--;
            continue;
        }
        buffer_add(&out, part.data, part.length);
        buffer_repeat(&out, '/', rest.length != 0);
        fixed = text_is(part, "..") ? out.size : fixed;
    }
    buffer_puts(&out, out.size ? "" : path);
    return buffer_release(&out);
}

char *path_plainest(const char *path)
{
    char *normal = path_normalize(path);
    bool crosses_link = strstr(path, "/../") && !is_regular_file(normal) && is_regular_file(path);
    char *real = crosses_link ? realpath(path, NULL) : NULL;
    if (real)
        free(normal);
    return real ? real : normal;
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

char *path_from_url(const char *url)
{
    struct text rest = text_of(url);
    if (!(text_take(&rest, "file://localhost") || text_take(&rest, "file://")) ||
        !text_starts_with(rest, "/"))
        return NULL;
    if (rest.length > 2 && rest.data[2] == ':') /* file:///C:/app.js */
        rest = text_after(rest, 1);
    struct buffer path = {0};
    while (rest.length) {
        struct text digits = {rest.data + 1, MIN(rest.length - 1, 2)};
        uint64_t byte;
        bool is_escape = rest.data[0] == '%' &&
                         strspn(digits.data, "0123456789abcdefABCDEF") >= 2 &&
                         text_take_hex(&digits, &byte) && byte;
        buffer_putc(&path, (char)(is_escape ? (int)byte : rest.data[0]));
        rest = text_after(rest, is_escape ? 3 : 1);
    }
    return buffer_release(&path);
}

bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

struct error *open_regular_file(const char *path, int *fd)
{
    struct stat status;
    *fd = -1;
    if (stat(path, &status) != 0)
        return error_errno("%s", path);
    if (!S_ISREG(status.st_mode))
        return error_create("%s: not a regular file", path);
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return *fd < 0 ? error_errno("%s", path) : NULL;
}

static struct error *error_too_large(const char *name, uint64_t limit)
{
    return error_as(ERROR_TOO_LARGE,
                    error_create("%s: larger than the limit of %" PRIu64 " bytes", name, limit));
}

/* Reading, unlike mapping, cannot cause a bus fault when the file shrinks. */
struct error *read_to_end(int fd, const char *name, uint64_t limit, struct buffer *contents)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_errno("%s", name);
    off_t position = S_ISREG(status.st_mode) ? lseek(fd, 0, SEEK_CUR) : -1;
    uint64_t expected =
        position >= 0 && position < status.st_size ? (uint64_t)(status.st_size - position) : 0;
    if (expected > limit)
        return error_too_large(name, limit);

    buffer_reserve(contents, expected ? expected + 1 : 64 << 10);
    for (uint64_t total = 0;;) {
        char *end = buffer_reserve(contents, 1);
        ssize_t got = read(fd, end, contents->capacity - contents->size - 1);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return error_errno("%s", name);
        if (got == 0)
            return total < expected ? error_create("%s: the file shrank while being read", name)
                                    : NULL;
        contents->size += (size_t)got;
        total += (size_t)got;
        if (total > limit)
            return error_too_large(name, limit);
    }
}

struct error *read_regular_file(const char *path, uint64_t limit, struct buffer *contents)
{
    AUTO(close_fd) int fd = -1;
    TRY(open_regular_file(path, &fd));
    return read_to_end(fd, path, limit, contents);
}

void close_fd(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}
