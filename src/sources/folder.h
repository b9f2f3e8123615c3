/* Listing folders, and private ones for files that are needed only for a while. */
#pragma once

#include "base/containers/array.h"
#include "base/error.h"

bool is_folder(const char *path);
/* Appends the paths, which `paths` then owns, of the files that are not hidden; 2 before 10. */
MUST_USE struct error *folder_list(const char *folder, string_array *paths);
/* Creates the folder unless it exists. */
MUST_USE struct error *folder_make(const char *path);

/*
 * A new private folder. Its path is absolute and has nothing in it that would end a value in
 * LD_PRELOAD or MALLOC_CONF.
 */
MUST_USE struct error *scratch_create(char **path);
/* Removes the folder with its files, and frees the path. For AUTO(); accepts NULL. */
void scratch_release(char **path);
