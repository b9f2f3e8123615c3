/*
 * The file beside the program, or the installed one, is best: a process that outlives the run or
 * changes its user can still load it. A program that was copied alone has its own copy.
 */
#include "record/heap/sampler_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"

__asm__(".pushsection .rodata\n"
        "sampler_copy: .incbin \"" SAMPLER_FILE "\"\n"
        "sampler_copy_end:\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) const char sampler_copy[], sampler_copy_end[];

static size_t copy_size(void)
{
    return (size_t)((uintptr_t)sampler_copy_end - (uintptr_t)sampler_copy);
}

char *path_of_descriptor(int fd)
{
    AUTO_FREE char *self = realpath("/proc/self", NULL);
    return string_format("%s/fd/%d", self ? self : "/proc/self", fd);
}

/* One from another version might send other events. LD_PRELOAD has no quoting. */
static bool is_usable(const char *path)
{
    AUTO(buffer_deinit) struct buffer contents = {0};
    error_destroy(read_regular_file(path, UINT64_MAX, &contents));
    return !strpbrk(path, " :$") && contents.size == copy_size() &&
           memcmp(contents.data, sampler_copy, contents.size) == 0;
}

static char *find_on_disk(void)
{
    static const char *const places[] = {".", SAMPLER_FOLDER};
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *folder = program ? path_directory(program) : NULL;
    for (size_t i = 0; folder && i < COUNT_OF(places); i++) {
        AUTO_FREE char *relative = string_format("%s/%s/" SAMPLER_NAME, folder, places[i]);
        char *path = realpath(relative, NULL);
        if (path && is_usable(path))
            return path;
        free(path);
    }
    return NULL;
}

struct error *sampler_file_find(char **path, int *fd)
{
    *fd = -1;
    *path = find_on_disk();
    if (*path)
        return NULL;
    *fd = memfd_create(SAMPLER_NAME, MFD_CLOEXEC);
    if (*fd < 0 || write(*fd, sampler_copy, copy_size()) != (ssize_t)copy_size())
        return error_errno("cannot unpack the heap sampler");
    *path = path_of_descriptor(*fd);
    return NULL;
}
