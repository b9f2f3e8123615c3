/* One level of inlining at an address. */
#pragma once

#include "base/memory.h"

struct source_frame {
    const char *name; /* the linkage name if there is one; NULL if DWARF names no function here */
    const char *declaration_file;
    uint32_t declaration_line;
    bool is_local;
    bool is_spelled_out; /* C++ without a linkage name: `name` is put together from DWARF */
    uint64_t entry;      /* of such an inlined function's own copy in the same unit; or 0 */
    const char *file;    /* where execution is, at this level */
    uint32_t line;
};
