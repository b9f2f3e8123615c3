/* Makes a call tree of a Firefox profile's tables of stacks, frames and functions. */
#pragma once

#include "formats/firefox/tables.h"
#include "formats/viewers/stack_tree.h"

/*
 * Fills an empty tree with a node for each stack of `tables`, which are a thread's or the shared
 * ones. A frame that is only an address is left for the programs to name.
 */
MUST_USE struct error *firefox_build_tree(const struct firefox_file *file,
                                          const struct firefox_tables *tables,
                                          struct stack_tree *tree);
