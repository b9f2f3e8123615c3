/* Listing folders, and private ones for files that are needed only for a while. */
#pragma once

#include "base/array.h"
#include "base/error.h"

bool is_folder(const char *path);
/* Appends the paths, which `paths` then owns, of the files that are not hidden; 2 before 10. */
MUST_USE struct error *folder_list(const char *folder, string_array *paths);
