/* The DWARF expressions of unwind tables, and the state of the frame that they are about. */
#pragma once

#include <elfutils/libdw.h>

#include "model/unwinder.h"

struct frame_state {
    const struct stack_snapshot *snapshot;
    uint64_t registers[REGISTER_COUNT];
    uint64_t unknown; /* registers, one bit each */
    uint64_t pc_slot; /* where the pc was read from; 0 for a register */
};

static inline bool frame_knows(const struct frame_state *frame, uint64_t number)
{
    return number < REGISTER_COUNT && !(frame->unknown >> number & 1);
}

static inline void frame_set(struct frame_state *frame, unsigned number, uint64_t value)
{
    frame->registers[number] = value;
    frame->unknown &= ~register_bit(number);
}

bool frame_read(const struct frame_state *frame, uint64_t address, uint64_t *word);

/* False if it needs what is not known. `cfa` is the caller's stack pointer, where that is known. */
bool expression_evaluate(const struct frame_state *frame, const Dwarf_Op *operations, size_t count,
                         uint64_t cfa, uint64_t *result);
