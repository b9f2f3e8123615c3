/* Names code that is in no program file: the kernel's from kallsyms, a JIT's from its perf map. */
#pragma once

#include "symbols/find/bindings.h"

/* Runs before the modules are bound. What it cannot name it leaves alone. */
void name_runtime_code(struct profile *profile, const struct bindings *bindings,
                       const struct symbol_options *options, struct warnings *warnings);
