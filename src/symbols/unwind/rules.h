/* One program's unwind tables. libdw decodes the rule for an address, once; it is kept here. */
#pragma once

#include "base/containers/map.h"
#include "symbols/dwarf/file.h"
#include "symbols/unwind/expression.h"

/* How to get a value of the caller's, or the address where it is kept. */
struct recipe {
    int64_t offset;        /* from the CFA, if there are no operations */
    uint32_t first, count; /* in the table's operations */
    uint8_t number;        /* of the register */
    bool is_address;
};

struct unwind_rule {
    uint32_t first_recipe; /* for the CFA; those for the registers that were saved follow */
    uint8_t register_count, return_column;
    bool is_outermost;        /* it says that there is no caller */
    bool is_signal_frame;     /* its caller was interrupted rather than calling */
    bool returns_by_register; /* its return address is not on the stack */
    int32_t record_offset;    /* of the saved frame pointer from the CFA; 0 if it is not saved */
    bool needs_frame_pointer;
    bool is_from_debug_frame;
};

struct rule_table {
    const struct binary *binary;
    const struct architecture *architecture;
    bool is_go;
    Dwarf_CFI *eh_frame;
    struct dwarf_file debug_file; /* its `binary` is set once it was needed */
    struct dwarf_handle debug_frame;
    struct map rule_of_address;
    ARRAY(struct unwind_rule) rules;
    ARRAY(struct recipe) recipes;
    ARRAY(Dwarf_Op) operations;
    extent_array functions; /* by address; read on first use */
    struct extent main;     /* empty if there is no such function */
};

/* The binary must outlive the table, which must stay in place. */
void rule_table_init(struct rule_table *table, const struct binary *binary,
                     const struct architecture *architecture);
void rule_table_deinit(struct rule_table *table);

/* NULL if the tables leave this link-time address out. Valid until the next call. */
const struct unwind_rule *rule_table_find(struct rule_table *table, uint64_t address);
/* Turns a frame into its caller's. False, with the frame unchanged, if something is not known. */
bool rule_apply(const struct rule_table *table, const struct unwind_rule *rule,
                struct frame_state *frame);
/* The start of the stretch of code that one entry of .eh_frame covers; 0 if none does. */
uint64_t rule_table_function_start(struct rule_table *table, uint64_t address);
