/*
 * Names the code of a kernel and its modules, from a vmlinux or a list like /proc/kallsyms. Every
 * kernel has symbols at about the same addresses, so this machine's are used only on proof.
 */
#pragma once

#include "base/containers/groups.h"
#include "symbols/find/bindings.h"

struct kernel_naming {
    struct profile *profile;
    uint32_t kernel;                /* a module whose path starts with KERNEL_MODULE */
    const struct groups *by_module; /* the locations */
    const struct bindings *bindings;
    const struct symbol_options *options;
    struct warnings *warnings;
};

void name_kernel_code(const struct kernel_naming *naming);
