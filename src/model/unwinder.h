/*
 * Turns a copy of a thread's registers and stack into a call stack. That takes the programs' unwind
 * tables, and readers never open programs, so loading hands the reader one of these.
 */
#pragma once

#include "model/architecture.h"
#include "model/profile.h"

struct mapped_code {
    uint64_t start, end, offset;
    uint32_t module;
};

struct stack_snapshot {
    const struct architecture *architecture;
    const void *process;
    bool (*find_code)(const void *process, uint64_t address, struct mapped_code *code);
    uint64_t registers[REGISTER_COUNT];
    uint64_t unknown_registers; /* one bit each */
    struct bytes stack;         /* from the stack pointer up */
    /* Optional: reads a word that is not in `stack` from the running process. */
    bool (*read_beyond)(void *memory, uint64_t address, uint64_t *word);
    void *memory;
};

static inline uint64_t snapshot_pc(const struct stack_snapshot *snapshot)
{
    return snapshot->registers[snapshot->architecture->program_counter];
}

static inline uint64_t snapshot_stack_pointer(const struct stack_snapshot *snapshot)
{
    return snapshot->registers[snapshot->architecture->stack_pointer];
}

struct unwound_frame {
    uint64_t address; /* 0 for a caller that was passed over, since a register was not known */
    enum address_role role;
    uint64_t slot; /* where the address was read from; 0 for a register */
};

typedef ARRAY(struct unwound_frame) unwound_frames;

/* Several files may be read at once, so each has its own state. */
struct unwinder {
    void *(*begin)(const struct unwinder *unwinder, const struct profile *profile);
    /* Leaf first. False if the outer end of the stack was not reached. */
    bool (*unwind)(void *state, const struct stack_snapshot *snapshot, unwound_frames *frames);
    void (*end)(void *state);
};
