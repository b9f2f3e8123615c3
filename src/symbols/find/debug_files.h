/* Finds the separate files that hold a binary's symbols and DWARF. */
#pragma once

#include "symbols/find/bindings.h"

struct debug_search {
    const struct module *module;
    const struct bindings *bindings; /* for the files that the user gave */
    const struct symbol_options *options;
    string_array *tried; /* gains each place that did not serve, with the reason */
};

/* Sets `binary->debug` if it needs one and there is one, and then the DWARF's `alternate`. */
void debug_files_search(struct binary *binary, const struct debug_search *search);
/* The same for a binary that stands for no module, in `directories` or the usual places. */
void debug_files_attach(struct binary *binary, const string_array *directories);
