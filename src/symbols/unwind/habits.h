/* What the unwind tables do not say, and each architecture does in its own way. */
#pragma once

#include "symbols/unwind/places.h"

/* A frame record is a saved frame pointer and, above it, a return address. */
enum { STACK_WORD = 8, FRAME_RECORD_SIZE = 2 * STACK_WORD };

enum step { STEP_CALLER, STEP_INTERRUPTED, STEP_END, STEP_LOST };

struct frame_habits {
    const struct architecture *architecture;
    bool record_ends_frame; /* so the caller's stack pointer is just above it */
    /* A return address as it was stored, made fit to look up. */
    uint64_t (*plain_address)(const struct stack_snapshot *snapshot, uint64_t stored);
    /* The least distance from the stack pointer to the frame record, in the function at `start`. */
    uint64_t (*least_frame_size)(const struct code_place *place, const struct unwind_rule *rule,
                                 uint64_t start);
    /* Out of known code that has no rule. STEP_LOST leaves it to the frame pointers. */
    enum step (*step_without_rule)(struct stack_walker *walker, struct frame_state *frame,
                                   const struct code_place *place, bool is_calling);
    /* Go's tables leave it out. */
    void (*restore_go_frame_pointer)(struct frame_state *caller, uint64_t callee_stack_pointer);
};

extern const struct frame_habits x86_64_habits, aarch64_habits;
