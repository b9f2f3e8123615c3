/* Fills in the bindings of a profile: the second stage of loading. */
#pragma once

#include "symbols/find/bindings.h"

/*
 * Finds the file of every module that has something to name, and its debug file. A profile that
 * does not name its program takes the name of the one given.
 */
void bindings_find(struct bindings *bindings, struct profile *profile,
                   const struct symbol_options *options, struct warnings *warnings);

/*
 * A module's binding, looking for its file now if naming did not need to: a profile that came with
 * names still needs it for disassembly.
 */
const struct binding *bindings_require(struct bindings *bindings, const struct profile *profile,
                                       uint32_t module, const struct symbol_options *options);
