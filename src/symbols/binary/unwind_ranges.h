/* The ranges of functions according to .eh_frame, which stripping leaves in place. */
#pragma once

#include "symbols/binary/binary.h"

/* Appends one extent without a symbol per entry, in no particular order. */
void read_unwind_ranges(const struct binary *binary, extent_array *ranges);
