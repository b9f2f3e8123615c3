/* Split DWARF: the program keeps a skeleton of each unit, and a .dwo file holds the rest. */
#pragma once

#include <elfutils/libdw.h>
#include <elfutils/version.h>
#include <stdbool.h>

/*
 * Replaces a skeleton unit of the file at `path` by the full one, and leaves any other unit alone.
 * False if the full one cannot be had.
 */
bool dwarf_follow_split(const char *path, Dwarf_Die *unit);

#if _ELFUTILS_PREREQ(0, 191)
#define SPLIT_FAULT \
    "a .dwo file of its split DWARF is missing or from another build, and no .dwp file has it"
#else
#define SPLIT_FAULT                                                                             \
    "a .dwo file of its split DWARF is missing or from another build (a .dwp file needs libdw " \
    "0.191)"
#endif
