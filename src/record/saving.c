#include "record/saving.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "export/writer.h"
#include "record/options.h"
#include "sources/folder.h"

static struct error *error_with_place(struct error *error, const char *what, const char *place)
{
    struct error *longer = error_as(error->kind == ERROR_CANCELLED ? ERROR_OUTPUT : error->kind,
                                    error_create("%s; %s kept in %s", error->message, what, place));
    error_destroy(error);
    return longer;
}

/* The new file's path, for the caller to free; or NULL. Only its owner may read it. */
static char *write_in(const char *folder, const struct buffer *contents)
{
    AUTO_FREE char *path = path_join(folder, "hotarc-XXXXXX" PROTO_SUFFIX);
    AUTO(close_fd) int fd = mkstemps(path, strlen(PROTO_SUFFIX));
    if (fd < 0)
        return NULL;
    struct error *error = output_write_file(path, contents->data, contents->size);
    if (!error)
        return string_copy(path);
    error_destroy(error);
    unlink(path);
    return NULL;
}

struct error *save_recording(const struct profile *profile, struct staged_series *series,
                             struct output *output)
{
    AUTO(buffer_deinit) struct buffer contents = {0};
    TRY(export_whole(profile, profile->default_metric, &contents));
    buffer_add(&output->buffer, contents.data, contents.size);
    struct error *error = output_flush(output);
    error = error ? error : series_commit(series, profile, output);
    const char *folders[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", getenv("HOME"), "/dev/shm"};
    for (size_t i = 0; error && i < COUNT_OF(folders); i++) {
        AUTO_FREE char *path = folders[i] && *folders[i] ? write_in(folders[i], &contents) : NULL;
        if (path)
            return error_with_place(error, "the profile is", path);
    }
    return error;
}

struct error *keep_scratch(char **scratch, struct error *error)
{
    AUTO(owned_strings_deinit) string_array files = {0};
    if (!error || !*scratch)
        return error;
    error_destroy(folder_list(*scratch, &files));
    array_each (file, &files) {
        struct stat status;
        if (stat(*file, &status) != 0 || !status.st_size)
            continue;
        AUTO_FREE char *folder = *scratch;
        *scratch = NULL;
        return error_with_place(error, "what the collector wrote is", folder);
    }
    return error;
}
