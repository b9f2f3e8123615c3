/* Modules that are not files. A reader gives them these paths, and symbols/ names their code. */
#pragma once

/* Offsets count from the symbol _text, which was at `map_start`. */
#define KERNEL_MODULE "[kernel.kallsyms]"

/* Anonymous executable memory. The path is "[jit PID]"; offsets are run-time addresses. */
#define JIT_MODULE "[jit]"
#define JIT_PATH_PREFIX "[jit "
