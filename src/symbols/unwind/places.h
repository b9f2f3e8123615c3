/* Where the run-time addresses of a stack are: in which file, and under which unwind table. */
#pragma once

#include "symbols/unwind/rules.h"

/* Set the first two and zero the rest to begin. */
struct stack_walker {
    /* A module's file, which must outlive the walker; or NULL. It is asked once. */
    const struct binary *(*binary_of)(void *context, uint32_t module);
    void *context;
    ARRAY(struct rule_table *) tables; /* by module */
};

void stack_walker_deinit(struct stack_walker *walker);

struct code_place {
    bool is_code;
    struct rule_table *table; /* NULL for generated code, or if the file is missing */
    uint64_t address;         /* at link time */
};

struct code_place place_of(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                           uint64_t address);

/* False if the code before this run-time address is known, and is no call. */
bool could_be_return_address(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                             uint64_t address);
bool is_go_code(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                uint64_t address);
