/*
 * Any number of DWARF's entries can share one list of ranges, line table or string, so a small file
 * could ask for quadratic work. Readers count what they do, in units of about a byte or a
 * nanosecond, and stop at a limit that grows with the input and is far above what compilers cause.
 */
#pragma once

#include "base/memory.h"

enum {
    EFFORT_OF_RANGE = 64,
    EFFORT_OF_LINE_BYTE = 4,
    /* The limit is the sum of these. */
    EFFORT_AT_LEAST = 64 << 20,
    EFFORT_PER_DWARF_BYTE = 256,
    EFFORT_PER_ADDRESS = 8192,
};

#define EFFORT_FAULT "its DWARF repeats itself beyond the limit of 256 times its size"

struct effort {
    uint64_t spent, limit;
};

static inline struct effort effort_for(uint64_t dwarf_size, uint64_t address_count)
{
    return (struct effort){.limit = EFFORT_AT_LEAST + dwarf_size * EFFORT_PER_DWARF_BYTE +
                                    address_count * EFFORT_PER_ADDRESS};
}

static inline bool effort_exhausted(const struct effort *effort)
{
    return effort->spent > effort->limit;
}

/* False once the limit is passed. */
static inline bool effort_spend(struct effort *effort, uint64_t amount)
{
    effort->spent += amount;
    return !effort_exhausted(effort);
}
