/* Short C++ names on which libiberty would work for years without printing anything. */
#pragma once

#include "base/memory.h"

/* `options` are those that the name would be demangled with, to at most `longest` bytes. */
bool is_costly_name(const char *mangled, int options, size_t longest);
