/* Each function's ticks and calls as Solaris prof counts them, from an old or a versioned file. */
#pragma once

#include "compat/solaris/image.h"

/* The ticks and calls are in the routines of `image`. */
struct prof_table {
    struct solaris_image image;
    const struct histogram *histogram; /* of an old file; NULL for a versioned one */
    uint32_t scale;                    /* an old file's bins per 65536 bytes */
    struct groups symbols;             /* by routine: its aliases in its module's symbol table */
    ARRAY(struct alias {
        uint32_t routine;
        const struct symbol *symbol;
    }) aliases;

    double ticks, accounted_ticks;
    uint64_t stray_calls;   /* to no function */
    uint64_t skipped_calls; /* from the second and later callers in a versioned gmon.out */
};

/* The profile has at most one histogram. */
void prof_table_init(struct prof_table *table, const struct profile *profile,
                     const struct bindings *bindings, bool takes_locals);
void prof_table_deinit(struct prof_table *table);
