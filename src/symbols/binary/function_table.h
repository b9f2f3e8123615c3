/* Which function's code is at an address: one entry per function, by address, never overlapping. */
#pragma once

#include "symbols/binary/binary.h"

struct function_table {
    extent_array extents;
    symbol_array symbols; /* those that name code, without versions, and the PLT's stubs */
    struct arena names;
};

/* The table points into the binary, which must outlive it. */
void function_table_init(struct function_table *table, const struct binary *binary);
void function_table_deinit(struct function_table *table);

/* NULL if the address is in no function. */
const struct extent *function_table_find(const struct function_table *table, uint64_t address);
/* The position of the first extent that ends after the address; the count if there is none. */
size_t function_table_seek(const struct function_table *table, uint64_t address);
