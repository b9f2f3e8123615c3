/* Finds shared libraries where the dynamic loader would, without loading them. */
#pragma once

#include "base/array.h"

/* Appends each file of that name, in the loader's order; some may be for other machines. */
void library_search(const char *soname, string_array *paths);
/* The file that a dynamic program's dependency resolves to, or NULL. The caller frees it. */
char *library_of_program(const char *program, const char *soname);
