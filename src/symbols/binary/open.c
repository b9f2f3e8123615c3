#include "symbols/binary/open.h"

#include <errno.h>
#include <libelf.h>
#include <unistd.h>

#include "base/files.h"
#include "symbols/binary/containers.h"

typedef struct error *container_reader(int fd, struct binary *binary);

static container_reader *reader_for(int fd)
{
    uint8_t start[64];
    ssize_t size = pread(fd, start, sizeof start, 0);
    if (size >= 4 && memcmp(start, "\177ELF", 4) == 0)
        return elf_read;
    /* The NUL tells a DOS header from text that happens to start with MZ. */
    if (size == sizeof start && memcmp(start, "MZ", 2) == 0 && memchr(start, 0, sizeof start))
        return pe_read;
    return NULL;
}

bool binary_recognize(const char *path)
{
    AUTO(close_fd) int fd = -1;
    error_destroy(open_regular_file(path, &fd));
    return fd >= 0 && reader_for(fd);
}

struct error *binary_open(const char *path, struct binary **binary)
{
    AUTO(close_fd) int fd = -1;
    *binary = NULL;
    TRY(open_regular_file(path, &fd));
    container_reader *read_container = reader_for(fd);
    if (!read_container)
        return error_create("%s: not an ELF or PE program", path);

    AUTO(binary_release) struct binary *opened = allocate_zeroed(1, sizeof *opened);
    opened->path = string_copy(path);
    if (fstat(fd, &opened->status) != 0)
        return error_errno("%s", path);
    errno = 0;
    struct error *error = read_container(fd, opened);
    /* Else the search would go on as if the file, or its symbols, were not there. */
    if (error)
        exit_if_out_of_memory(path);
    TRY(error_prefix(error, "%s", path));
    *binary = opened;
    opened = NULL;
    return NULL;
}
