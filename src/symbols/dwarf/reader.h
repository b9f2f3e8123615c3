/* One thread's reading of one binary's DWARF: files and functions, each described only once. */
#pragma once

#include "symbols/dwarf/effort.h"
#include "symbols/dwarf/line_program.h"
#include "symbols/dwarf/names.h"
#include "symbols/dwarf/source_frame.h"

struct unit_files {
    struct line_program program;
    const char **paths; /* filled in on demand */
};

/* Set `file` and `effort` and zero the rest to begin. */
struct dwarf_reader {
    const struct dwarf_file *file;
    struct effort effort;
    struct dwarf_handle handle;
    bool opened;
    Dwarf_CU *unit; /* the one being resolved; for split DWARF, its skeleton */

    struct string_pool strings;
    struct map files_of_unit, files_of_table, function_of_origin;
    ARRAY(struct unit_files *) files;
    ARRAY(struct source_frame) functions;
    struct die_tree tree;
};

/* NULL if there is no readable DWARF. */
Dwarf *dwarf_reader_open(struct dwarf_reader *reader);
/* Leaves `strings` to the caller. */
void dwarf_reader_close(struct dwarf_reader *reader);

/* The file table of a unit, and a path in it (NULL if there is none). */
struct unit_files *dwarf_reader_files(struct dwarf_reader *reader, Dwarf_CU *unit);
const char *dwarf_reader_path(struct dwarf_reader *reader, struct unit_files *files, uint64_t file);

/*
 * Describes a function or an inlined call, with the call's place in `file` and `line`. `origin` is
 * set to what identifies its abstract origin, or to 0.
 */
struct source_frame dwarf_reader_describe(struct dwarf_reader *reader, Dwarf_Die *die,
                                          uintptr_t *origin);
