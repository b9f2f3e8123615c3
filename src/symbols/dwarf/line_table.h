/* A program's whole line table, for reports that have a row for every line. */
#pragma once

#include "symbols/binary/binary.h"

struct line_extent {
    uint64_t start, end;
    uint32_t file; /* an id in `files` */
    uint32_t line;
};

/* A zeroed table is empty. */
struct line_table {
    ARRAY(struct line_extent) ranges; /* by address; none is empty or has line 0 */
    struct string_pool files;         /* spelled as GNU's tools print them */
    const char *fault; /* a constant that says why DWARF could not be read; or NULL */
};

/*
 * Reads the DWARF of the binary or its debug file; without any, or if it is beyond the limit of
 * effort.h, the table stays empty. With `split_at_inlining`, no range reaches into or out of an
 * inlined call.
 */
void line_table_read(struct line_table *table, const struct binary *binary, bool split_at_inlining);
void line_table_deinit(struct line_table *table);

/* NULL if the address has no line. */
const struct line_extent *line_table_find(const struct line_table *table, uint64_t address);

static inline const char *line_table_file(const struct line_table *table,
                                          const struct line_extent *range)
{
    return table->files.strings.items[range->file].data;
}
