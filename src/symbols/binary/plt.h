/* The stubs through which a binary calls other modules. No symbol table names them. */
#pragma once

#include "symbols/binary/binary.h"

/* Appends a `name@plt` symbol for each stub. The names are kept in `names`. */
void read_plt_stubs(const struct binary *binary, symbol_array *stubs, struct arena *names);
