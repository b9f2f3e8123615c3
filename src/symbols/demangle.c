#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "symbols/clones.h"

/* Back-references let a short name stand for an exponentially long one. */
enum { MAX_DEMANGLED_LENGTH = 1 << 16 };

struct sink {
    struct buffer *name;
    jmp_buf too_long;
};

/* The callback demanglers hold no memory, so they can be left at any point. */
static void append(const char *piece, size_t length, void *opaque)
{
    struct sink *sink = opaque;
    if (sink->name->size + length > MAX_DEMANGLED_LENGTH)
        longjmp(sink->too_long, 1);
    buffer_add(sink->name, piece, length);
}

static bool parse(const char *mangled, struct buffer *name)
{
    struct sink sink = {name};
    if (setjmp(sink.too_long))
        return false;
    /* Rust first: its older mangling is also valid C++, with a hash left at the end. */
    if (rust_demangle_callback(mangled, 0, append, &sink))
        return true;
    name->size = 0;
    return cplus_demangle_v3_callback(mangled, DMGL_PARAMS | DMGL_ANSI, append, &sink);
}

bool is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

void demangle(const char *linkage_name, struct buffer *out)
{
    if (is_mangled(linkage_name)) {
        struct text whole = text_between(linkage_name, strchrnul(linkage_name, '@'));
        struct text source = without_clone_suffixes(whole);
        AUTO_FREE char *mangled = string_copy_n(source.data, source.length);
        AUTO(buffer_deinit) struct buffer name = {0};
        if (parse(mangled, &name) && name.size) {
            buffer_add(out, name.data, name.size);
            if (source.length < whole.length)
                buffer_printf(out, " [clone %.*s]", TEXT_ARGS(text_after(whole, source.length)));
            buffer_puts(out, text_end(whole));
            return;
        }
    }
    buffer_puts(out, linkage_name);
}
