/* Unwinds the stack snapshots in a file, finding each program when a stack first reaches it. */
#pragma once

#include "model/unwinder.h"
#include "symbols/find/bindings.h"

struct dwarf_unwinder {
    struct unwinder unwinder;     /* hand this to the reader */
    const string_array *programs; /* those the user gave */
    const struct symbol_options *options;
};

struct dwarf_unwinder dwarf_unwinder_of(const string_array *programs,
                                        const struct symbol_options *options);
