/*
 * The text of `perf script` has a name and an address for each frame, but no memory map, so the
 * address may be a file offset, a link-time address, or one at an unknown load address. Given the
 * program, the reading that lands in the function named is the right one.
 */
#pragma once

#include "symbols/find/bindings.h"

/* Gives such frames in the programs that the user named their lines and instructions. */
void place_script_addresses(struct profile *profile, struct bindings *bindings,
                            const struct symbol_options *options, struct warnings *warnings);
