#include "sources/mapped_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "base/files.h"

struct bytes file_map(const char *path)
{
    /* Merely opening a named pipe would use up its writer. */
    AUTO(close_fd) int fd = -1;
    if (strcmp(path, "-") != 0 && is_regular_file(path))
        error_destroy(open_regular_file(path, &fd));
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return (struct bytes){0};
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    return data == MAP_FAILED ? (struct bytes){0} : (struct bytes){data, (size_t)status.st_size};
}

void file_unmap(const struct bytes *bytes)
{
    if (bytes->data)
        munmap((void *)bytes->data, bytes->size);
}
