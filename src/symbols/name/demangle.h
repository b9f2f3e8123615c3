/* Linkage names to the names in the source. */
#pragma once

#include "base/buffer.h"

enum {
    /* Of a C++ name. libiberty works on the stack, and may take 300 bytes for each of these. */
    MAX_MANGLED_LENGTH = 16 << 10,
    /* Back-references let a short name stand for an exponentially long one. */
    MAX_DEMANGLED_LENGTH = 1 << 16,
};

/* Appends a C++ or Rust name in full. Any other, or one that does not parse, stays as it is. */
void demangle(const char *linkage_name, struct buffer *out);
/*
 * Tools that take Rust's older mangling for C++ leave its escapes and its hash in a name. Appends
 * such a name as demangle() would have given it; false for any other name.
 */
bool finish_rust_name(const char *name, struct buffer *out);
/* Whether the name starts as C++'s and Rust's mangled names do. */
bool is_mangled(const char *name);
/* Whether one of the limits above, or of costly_names.h, keeps demangle() from changing the name.
 */
bool is_too_long_to_demangle(const char *name);
