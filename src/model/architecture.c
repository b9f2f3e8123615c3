#include "model/architecture.h"

#include <elf.h>

const struct architecture x86_64_architecture = {
    "x86_64",
    EM_X86_64,
    .frame_pointer = 6,
    .stack_pointer = 7,
    .program_counter = 16,
    .return_address = 16,
    .call_arguments = {5, 4, 1, 10, 8, 9},
    .perf_mask = 0xff01ff, /* not the flags and the segment registers */
    .of_perf_bit = {0, 3, 2, 1, 4, 5, 6, 7, 16, [16] = 8, 9, 10, 11, 12, 13, 14, 15},
};

const struct architecture aarch64_architecture = {
    "aarch64",
    EM_AARCH64,
    .frame_pointer = 29,
    .stack_pointer = 31,
    .program_counter = 32,
    .return_address = 30,
    .call_arguments = {0, 1, 2, 3, 4, 5},
    .perf_mask = 0x1ffffffff,
    .of_perf_bit = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                    17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
};

const struct architecture *architecture_named(struct text name)
{
    const struct architecture *const all[] = {&x86_64_architecture, &aarch64_architecture};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (text_is(name, all[i]->name))
            return all[i];
    return NULL;
}

const struct architecture *own_architecture(void)
{
#if defined(__x86_64__)
    return &x86_64_architecture;
#elif defined(__AARCH64EL__)
    return &aarch64_architecture;
#else
    return NULL;
#endif
}
