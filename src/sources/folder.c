#include "sources/folder.h"

#include <dirent.h>
#include <sys/stat.h>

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
