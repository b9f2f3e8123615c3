/* The registers in a perf sample, which has them in an order of its own. */
#pragma once

#include "model/unwinder.h"

/* `values` has a word for each bit of `mask`. The snapshot must have its architecture. */
static inline void snapshot_take_registers(struct stack_snapshot *snapshot, uint64_t mask,
                                           struct cursor *values)
{
    const struct architecture *architecture = snapshot->architecture;
    snapshot->unknown_registers = UINT64_MAX;
    for (unsigned bit = 0; bit < REGISTER_COUNT; bit++) {
        uint64_t value = mask >> bit & 1 ? cursor_u64(values) : 0;
        if (mask & architecture->perf_mask & register_bit(bit)) {
            snapshot->registers[architecture->of_perf_bit[bit]] = value;
            snapshot->unknown_registers &= ~register_bit(architecture->of_perf_bit[bit]);
        }
    }
}
