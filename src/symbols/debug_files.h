/* Finds the separate file that holds a stripped binary's symbols and DWARF. */
#pragma once

#include "symbols/binary.h"

/* Sets `binary->debug` if it needs one and there is one, in `directories` or the system's. */
void debug_files_attach(struct binary *binary, const string_array *directories);
