/* Knows the files of other profilers that hotarc does not read, and what to do instead. */
#pragma once

#include "formats/format.h"

/* "this is WHAT; how to get something that hotarc reads", or NULL. The caller frees it. */
char *foreign_file_advice(const struct input *input);
/* The same for a folder, from the paths of its entries. */
char *foreign_folder_advice(const string_array *entries);
/* Whether the content alone shows it to be such a file. */
bool is_foreign(const struct input *input);
