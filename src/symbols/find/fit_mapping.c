/* What the kernel said of a file as it was mapped, against the file that is there now. */
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "base/files.h"
#include "symbols/find/fit.h"

enum { SMALLEST_PAGE = 4 << 10, LARGEST_PAGE = 64 << 10 };

/* A loader maps a segment of code in whole pages. A mapping from offset 0 may be of anything. */
bool mapping_fits(const struct module *module, const struct binary *binary)
{
    if (!module->map_offset || module->map_offset % SMALLEST_PAGE || binary->is_debug_only)
        return true;
    uint64_t end = module->map_offset + (module->map_end - module->map_start);
    uint64_t code_end = 0;
    array_each (segment, &binary->segments)
        if (segment->executable)
            code_end = MAX(code_end, segment->offset + segment->file_size);
    array_each (segment, &binary->segments) {
        for (uint64_t page = SMALLEST_PAGE; segment->executable && page <= LARGEST_PAGE;
             page *= 4) {
            uint64_t own_end = (segment->offset + segment->file_size + page - 1) / page * page;
            if (segment->offset / page * page == module->map_offset &&
                (end == own_end || end == (code_end + page - 1) / page * page))
                return true;
        }
    }
    return false;
}

bool file_was_replaced(const struct module *module, const struct binary *binary)
{
    struct stat there;
    if (!module->inode || !module->path || stat(module->path, &there) != 0 ||
        there.st_dev != binary->status.st_dev || there.st_ino != binary->status.st_ino)
        return false;
    /* A layered file system may put the number of the layer in the upper bits. */
    if ((uint32_t)module->inode != (uint32_t)there.st_ino)
        return true;
    AUTO(close_fd) int fd = -1;
    error_destroy(open_regular_file(module->path, &fd));
    int generation[2] = {0}; /* the request says a long, and file systems write an int */
    return module->generation && ioctl(fd, FS_IOC_GETVERSION, generation) == 0 &&
           (uint32_t)generation[0] != (uint32_t)module->generation;
}
