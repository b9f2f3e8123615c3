#include "symbols/demangle.h"

#include <libiberty/demangle.h>

static void append(const char *piece, size_t length, void *buffer)
{
    buffer_add(buffer, piece, length);
}

void demangle(const char *linkage_name, struct buffer *out)
{
    if (starts_with(linkage_name, "_Z") || starts_with(linkage_name, "_R")) {
        AUTO(buffer_deinit) struct buffer name = {0};
        /* Rust first: its older mangling is also valid C++, with a hash left at the end. */
        bool parsed = rust_demangle_callback(linkage_name, 0, append, &name);
        if (!parsed) {
            name.size = 0;
            parsed =
                cplus_demangle_v3_callback(linkage_name, DMGL_PARAMS | DMGL_ANSI, append, &name);
        }
        if (parsed) {
            buffer_add(out, name.data, name.size);
            return;
        }
    }
    buffer_puts(out, linkage_name);
}
