/*
 * Names for the data that x86-64 code refers to: variables, and the slots of the global offset
 * table through which Rust and -fno-plt code makes its calls.
 */
#pragma once

#include "symbols/binary/function_table.h"

struct operand_names {
    struct map of_address;
    string_array names; /* linkage names, borrowed from the binary and its function table */
};

void operand_names_init(struct operand_names *names, const struct binary *binary,
                        const struct function_table *functions);
void operand_names_deinit(struct operand_names *names);

/* The variable that starts at an address, or what the slot there points to; else NULL. */
const char *operand_name(const struct operand_names *names, uint64_t address);
