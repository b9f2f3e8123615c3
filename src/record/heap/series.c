#include "record/heap/series.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "export/writer.h"
#include "load/read.h"
#include "record/options.h"
#include "sources/folder.h"

char *series_folder(const char *output)
{
    struct stat status;
    bool is_stream = starts_with(output, "/dev/fd/") || starts_with(output, "/dev/std") ||
                     starts_with(output, "/proc/") ||
                     (stat(output, &status) == 0 && !S_ISREG(status.st_mode));
    return is_stream ? NULL
                     : string_format("%.*s" DUMP_FOLDER_SUFFIX, TEXT_ARGS(output_stem(output)));
}

static char *dump_path(const char *folder, size_t number)
{
    return string_format("%s/%02zu" PROTO_SUFFIX, folder, number);
}

enum heap_file { NO_HEAP_FILE, WHOLE_RUN, ONE_DUMP };

/* A dump has our order of metrics, and no peak. */
static enum heap_file kind_of_file(const char *path)
{
    AUTO(warnings_deinit) struct warnings unwanted = {0};
    AUTO(profile_release) struct profile *profile = NULL;
    if (is_regular_file(path))
        error_destroy(read_profile(path,
                                   &(struct read_options){.format = "pprof", .skips_times = true},
                                   &unwanted, &profile));
    if (!profile || profile_find_metric(profile, "inuse_objects") != 0)
        return NO_HEAP_FILE;
    return profile_find_metric(profile, PEAK_METRIC) == NO_ID ? ONE_DUMP : WHOLE_RUN;
}

/* Flags each number that is a dump of ours. No other file may have one up to `needed`. */
static struct error *survey(const char *folder, size_t needed, bool is_ours[MOST_DUMPS + 1])
{
    struct stat status;
    if (needed && lstat(folder, &status) == 0 && !is_folder(folder))
        return error_create("cannot write the dumps: %s is not a folder; move it, or choose "
                            "another name with -o",
                            folder);
    for (size_t number = 1; number <= MOST_DUMPS; number++) {
        AUTO_FREE char *path = dump_path(folder, number);
        bool exists = lstat(path, &status) == 0;
        is_ours[number] = exists && S_ISREG(status.st_mode) && kind_of_file(path) == ONE_DUMP;
        if (exists && !is_ours[number] && number <= needed)
            return error_create("cannot write the dumps: %s is not one that hotarc wrote; move it, "
                                "or choose another name with -o",
                                path);
    }
    return NULL;
}

#define HELD AUTO(close_fd) __attribute__((unused))

/* Runs in the same folder take turns. Where there are no locks, they go ahead without. */
static int lock_folder_of(const char *path)
{
    AUTO_FREE char *parent = path_directory(path);
    int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Not for ever: `flock . hotarc record` is within its rights. */
    for (int i = 0;
         fd >= 0 && i < 1000 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        usleep(10000);
    return fd;
}

struct error *series_check(const char *output)
{
    AUTO_FREE char *folder = series_folder(output);
    if (!folder)
        return NULL;
    HELD int lock = is_folder(folder) ? lock_folder_of(folder) : -1;
    if (is_folder(folder) && access(folder, W_OK) != 0)
        return error_errno("cannot write %s", folder);
    bool is_ours[MOST_DUMPS + 1] = {0};
    return survey(folder, MOST_DUMPS, is_ours);
}

/* A link to a folder stays a link. */
static char *real_folder(const char *output)
{
    AUTO_FREE char *folder = series_folder(output);
    char *real = folder ? realpath(folder, NULL) : NULL;
    return real || !folder ? real : string_copy(folder);
}

static struct error *make_hidden_folder(struct staged_series *series, const char *folder)
{
    AUTO_FREE char *parent = path_directory(folder);
    for (unsigned attempt = 0; !series->folder; attempt++) {
        AUTO_FREE char *path =
            string_format("%s/.hotarc-%ld-%u.dumps", parent, (long)getpid(), attempt);
        if (mkdir(path, 0777) == 0)
            series->folder = string_copy(path);
        else if (errno != EEXIST)
            return error_as(ERROR_OUTPUT, error_errno("cannot write %s", folder));
    }
    return NULL;
}

struct error *series_add(struct staged_series *series, const char *output,
                         const struct profile *dump)
{
    AUTO_FREE char *folder = real_folder(output);
    if (!folder)
        return NULL;
    TRY(make_hidden_folder(series, folder));
    AUTO_FREE char *path = dump_path(series->folder, series->count + 1);
    AUTO(output_deinit) struct output file = {0};
    TRY(output_open(&file, path));
    file.name = folder;
    TRY(export_whole(dump, dump->default_metric, &file.buffer));
    TRY(output_commit(&file));
    series->count++;
    return NULL;
}

static bool exchange(const char *a, const char *b)
{
    enum { EXCHANGE = 2 }; /* musl has no renameat2() before 1.2.6 */
    if (syscall(SYS_renameat2, AT_FDCWD, a, AT_FDCWD, b, EXCHANGE) == 0)
        return true;
    /* Not every file system can. For a moment there is then no series, but never half of one. */
    AUTO_FREE char *aside = string_format("%s.old", a);
    if (errno != EINVAL || rename(b, aside) != 0)
        return false;
    bool is_done = rename(a, b) == 0;
    rename(aside, is_done ? a : b);
    return is_done;
}

static void move_everything(const char *from, const char *to)
{
    struct dirent **entries;
    int count = scandir(from, &entries, NULL, NULL);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *old = path_join(from, entry->d_name);
        AUTO_FREE char *new = path_join(to, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            rename(old, new);
    }
    if (count >= 0)
        free(entries);
}

static void remove_dumps(const char *folder, const bool is_ours[MOST_DUMPS + 1])
{
    for (size_t number = 1; number <= MOST_DUMPS; number++) {
        AUTO_FREE char *path = dump_path(folder, number);
        if (is_ours[number])
            unlink(path);
    }
}

static struct error *replace_series(struct staged_series *series, const char *folder,
                                    struct output *output)
{
    bool is_ours[MOST_DUMPS + 1] = {0};
    TRY(survey(folder, series->count, is_ours));
    if (!series->count && !memchr(is_ours + 1, true, MOST_DUMPS))
        return output_commit(output);
    TRY(make_hidden_folder(series, folder));
    struct stat old;
    if (stat(folder, &old) == 0)
        chmod(series->folder, old.st_mode & 07777);
    else
        TRY(folder_make(folder));
    if (!exchange(series->folder, folder))
        return error_as(ERROR_OUTPUT, error_errno("cannot replace %s", folder));
    struct error *error = output_commit(output);
    if (error && exchange(series->folder, folder)) {
        rmdir(folder); /* if there was none before */
        return error;
    }
    series->count = 0;
    remove_dumps(series->folder, is_ours);
    move_everything(series->folder, folder);
    rmdir(folder); /* if it is empty */
    return error;
}

struct error *series_commit(struct staged_series *series, const struct profile *profile,
                            struct output *output)
{
    AUTO_FREE char *folder = output->target ? real_folder(output->name) : NULL;
    bool is_heap = profile->kind == PROFILE_HEAP;
    if (!folder || (!is_heap && !is_folder(folder)))
        return output_commit(output);
    HELD int lock = lock_folder_of(output->name);
    /* out.dumps may belong to out.heap rather than to this out.cpu. */
    bool is_orphan =
        !is_regular_file(output->name) && text_ends_with(text_of(output->name), PROTO_SUFFIX);
    if (!is_heap && !is_orphan && kind_of_file(output->name) == NO_HEAP_FILE)
        return output_commit(output);
    return replace_series(series, folder, output);
}

void series_deinit(struct staged_series *series)
{
    for (; series->count; series->count--) {
        AUTO_FREE char *path = dump_path(series->folder, series->count);
        unlink(path);
    }
    if (series->folder)
        rmdir(series->folder);
    free(series->folder);
    series->folder = NULL;
}
