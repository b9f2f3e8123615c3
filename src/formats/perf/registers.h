/* The x86-64 registers in a perf sample, which has them in an order of its own. */
#pragma once

#include "model/unwinder.h"

/* All that unwinding can use: perf's bits for the general registers and the pc. */
enum { PERF_UNWINDING_REGISTERS = 0xff01ff };

/* `values` has a word for each bit of `mask`. */
static inline void snapshot_take_registers(struct stack_snapshot *snapshot, uint64_t mask,
                                           struct cursor *values)
{
    /* -1 for the flags and the segment registers. */
    static const int dwarf_numbers[] = {0,  3,  2,  1,  4, 5, 6,  7,  16, -1, -1, -1,
                                        -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t bit = 0; bit < COUNT_OF(dwarf_numbers); bit++) {
        uint64_t value = mask >> bit & 1 ? cursor_u64(values) : 0;
        if (dwarf_numbers[bit] < 0)
            continue;
        snapshot->registers[dwarf_numbers[bit]] = value;
        snapshot->unknown_registers |= (uint32_t)(~mask >> bit & 1) << dwarf_numbers[bit];
    }
}
