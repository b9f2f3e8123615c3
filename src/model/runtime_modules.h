/* Modules that are not files. A reader gives them these paths, and symbols/ names their code. */
#pragma once

/*
 * Offsets count from a symbol, which was at `map_start`. That is _text, unless another's name
 * follows in the path. Addresses that the recording does not place are ADDRESS_UNMAPPED.
 */
#define KERNEL_MODULE "[kernel.kallsyms]"

/* Code of other systems on the same processor, which is never named. */
#define GUEST_KERNEL_MODULE "[guest.kernel]"
#define GUEST_USER_MODULE "[guest]"
#define HYPERVISOR_MODULE "[hypervisor]"

/* Anonymous executable memory. The path is "[jit PID]"; offsets are run-time addresses. */
#define JIT_MODULE "[jit]"
#define JIT_PATH_PREFIX "[jit "
