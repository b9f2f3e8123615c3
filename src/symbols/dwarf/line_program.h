/*
 * One compile unit's line table, decoded as a stream.
 *
 * libdw would store and sort every row, which costs most of the time and memory of naming, and it
 * mixes the rows of functions that the linker discarded in with those of real code.
 */
#pragma once

#include "symbols/dwarf/effort.h"
#include "symbols/dwarf/file.h"

struct line_row {
    uint64_t address, end; /* equal if a later row is for the same address */
    uint32_t file, line;
};

struct line_file {
    const char *name;
    uint64_t directory;
};

struct line_program {
    const struct dwarf_file *dwarf;
    const char *unit_directory;
    string_array directories;
    ARRAY(struct line_file) files; /* by the numbers that rows and attributes use */

    struct cursor code;
    const uint8_t *operand_counts;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;

    struct line_row state, held; /* `held` waits for the next row to give its end */
    bool in_sequence, is_live;
};

/* All that a unit's table depends on. */
struct line_origin {
    const struct dwarf_sections *sections; /* NULL if the unit has no table */
    uint64_t offset;
    const char *unit_directory;
};

/* `unit` is a unit's DIE in `sections`, or NULL. */
struct line_origin line_origin_of(const struct dwarf_sections *sections, Dwarf_Die *unit);

/* A table that is missing, damaged or beyond `effort` has no files and no rows. */
void line_program_init(struct line_program *program, const struct dwarf_file *dwarf,
                       struct line_origin origin, struct effort *effort);
void line_program_deinit(struct line_program *program);

/* Pays for one reading of all rows. */
bool line_program_afford_rows(const struct line_program *program, struct effort *effort);
/* The rows of live code, in the order recorded. False at the end. */
bool line_program_next(struct line_program *program, struct line_row *row);
/* A file's path, with its directories, for the caller to free. NULL if there is no such file. */
char *line_program_path(const struct line_program *program, uint64_t file);
