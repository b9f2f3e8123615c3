/* Finds a shared library by its soname, in the places where the loader would look. */
#pragma once

#include "base/cursor.h"

/*
 * Tries LD_LIBRARY_PATH, the folders in /etc/ld.so.conf and the system's own. Libraries of another
 * word size, byte order or machine are passed over, unless those are zero. The caller frees the
 * path, which is NULL if there is none.
 */
char *library_find(const char *name, struct encoding encoding, uint16_t machine);
