/* The processors whose stacks can be unwound. Registers have DWARF's numbers. */
#pragma once

#include "base/text.h"

enum { REGISTER_COUNT = 33, CALL_ARGUMENTS = 6 };

struct architecture {
    const char *name; /* as uname has it */
    uint16_t machine; /* as ELF has it */
    uint8_t frame_pointer, stack_pointer, program_counter;
    uint8_t return_address; /* the column of the unwind tables; a link register, if it has one */
    uint8_t call_arguments[CALL_ARGUMENTS]; /* of a system call */
    uint64_t perf_mask;                     /* perf's bits for all that unwinding can use */
    uint8_t of_perf_bit[REGISTER_COUNT];    /* for those bits */
};

extern const struct architecture x86_64_architecture, aarch64_architecture;

/* NULL if it is another. */
const struct architecture *architecture_named(struct text name);
const struct architecture *own_architecture(void);

static inline uint64_t register_bit(unsigned number)
{
    return (uint64_t)1 << number;
}
