/*
 * One library's ticks and calls as sprof counts them: only symbols with a size, each bin whole to
 * the symbol at its first byte, and nothing passed on to callers.
 */
#pragma once

#include "base/groups.h"
#include "symbols/binary.h"

struct sprof_function {
    const struct symbol *symbol;
    uint64_t ticks, calls;
};

/* Either end is NO_ID if it is in no symbol. */
struct sprof_call {
    uint32_t from, to;
    uint64_t count;
};

struct sprof_table {
    ARRAY(struct sprof_function) functions; /* by address */
    ARRAY(struct sprof_call) calls;         /* in order of first appearance */
    struct groups callers, callees;         /* ids of `calls`, by function */
    uint64_t ticks, stray_ticks;            /* inside the functions, and outside */
    uint64_t stray_calls;                   /* to no function */
};

/* The table points into the library, which must outlive it. */
void sprof_table_init(struct sprof_table *table, const struct profile *profile,
                      const struct binary *library);
void sprof_table_deinit(struct sprof_table *table);
