#include "sources/folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

struct error *folder_list(const char *folder, string_array *paths)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return error_errno("%s", folder);
    const char *separator = text_ends_with(text_of(folder), "/") ? "" : "/";
    for (int i = 0; i < count; i++) {
        char *path = string_format("%s%s%s", folder, separator, entries[i]->d_name);
        if (entries[i]->d_name[0] != '.' && is_regular_file(path))
            array_push(paths, path);
        else
            free(path);
        free(entries[i]);
    }
    free(entries);
    return NULL;
}

struct error *folder_make(const char *path)
{
    return mkdir(path, 0777) == 0 || (errno == EEXIST && is_folder(path))
               ? NULL
               : error_errno("cannot create the folder %s", path);
}

struct error *scratch_create(char **path)
{
    enum { LONGEST_PARENT = 200 };
    const char *parent = getenv("TMPDIR");
    if (!parent || parent[0] != '/' || strpbrk(parent, ",: $\n") || strlen(parent) > LONGEST_PARENT)
        parent = "/tmp";
    *path = path_join(parent, "hotarc-XXXXXX");
    if (mkdtemp(*path))
        return NULL;
    struct error *error = error_errno("cannot create a folder in %s", parent);
    free(*path);
    *path = NULL;
    return error;
}

void scratch_release(char **path)
{
    DIR *folder = *path ? opendir(*path) : NULL;
    if (folder) {
        for (const struct dirent *entry; (entry = readdir(folder));)
            unlinkat(dirfd(folder), entry->d_name, 0);
        closedir(folder);
        rmdir(*path);
    }
    free(*path);
    *path = NULL;
}
