/*
 * One library's ticks and calls as sprof counts them: only symbols with a size, each bin whole to
 * the symbol at its first byte, and nothing passed on to callers.
 */
#pragma once

#include "symbols/binary/binary.h"

struct sprof_function {
    const struct symbol *symbol;
    uint64_t ticks, calls;
};

/* A caller or callee of some function. */
struct sprof_partner {
    uint32_t function; /* NO_ID if it is in no symbol */
    uint64_t calls;
};

/* Each function's partners lie together, in order of first appearance. */
struct sprof_partners {
    struct sprof_partner *rows;
    uint32_t *starts, *ends; /* by function */
};

struct sprof_table {
    ARRAY(struct sprof_function) functions; /* by address */
    struct sprof_partners callers, callees;
    uint64_t ticks, stray_ticks; /* inside the functions, and outside */
    uint64_t stray_calls;        /* to no function */
};

/* The table points into the library, which must outlive it. */
void sprof_table_init(struct sprof_table *table, const struct profile *profile,
                      const struct binary *library);
void sprof_table_deinit(struct sprof_table *table);
