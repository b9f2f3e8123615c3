/*
 * Walks an x86-64 stack from a snapshot of a thread: by the unwind tables where there are any, and
 * by frame pointers through generated code and Go's. The recorder and perf.data share it.
 */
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

/* Leaf first; there is at least that. False if the outer end of the stack was not reached. */
bool walk_stack(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                unwound_frames *frames);

/* False if the code before this run-time address is known, and is no call. */
bool could_be_return_address(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                             uint64_t address);
bool is_go_code(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                uint64_t address);
