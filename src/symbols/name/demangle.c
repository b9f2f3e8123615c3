#include "symbols/name/demangle.h"

#include <demangle.h>
#include <setjmp.h>

#include "symbols/name/clones.h"
#include "symbols/name/costly_names.h"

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

enum demangling { OUTCOME_PARSED, OUTCOME_INVALID, OUTCOME_TOO_LONG };

typedef int demangler(const char *mangled, int options, demangle_callbackref append, void *opaque);

static enum demangling run(demangler *demangle_with, int options, const char *mangled,
                           struct buffer *name)
{
    struct sink sink = {name};
    name->size = 0;
    if (setjmp(sink.too_long))
        return OUTCOME_TOO_LONG;
    return demangle_with(mangled, options, append, &sink) && name->size ? OUTCOME_PARSED
                                                                        : OUTCOME_INVALID;
}

/*
 * In Rust's mangling, "FG<count>_" and "DG<count>_" declare lifetimes, and libiberty counts through
 * them even where it prints nothing, which can take years. The same letters may be part of a name
 * or a hash; then, and only then, the whole still parses with the G made into an unused letter.
 */
static bool declares_endless_lifetimes(const char *mangled, struct buffer *scratch)
{
    static const char base62[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    AUTO_FREE char *probe = NULL;
    const char *digits_end = mangled;
    for (const char *at = mangled; (at = strchr(at + 1, 'G'));) {
        if (digits_end <= at)
            digits_end = at + strspn(at, base62);
        if ((at[-1] != 'F' && at[-1] != 'D') || *digits_end != '_' || digits_end - at <= 2)
            continue;
        probe = probe ? probe : string_copy(mangled);
        probe[at - mangled] = 'H';
    }
    return probe && run(rust_demangle_callback, 0, probe, scratch) != OUTCOME_PARSED;
}

static enum demangling parse(const char *mangled, struct buffer *name)
{
    if (mangled[1] == 'R' && declares_endless_lifetimes(mangled, name))
        return OUTCOME_INVALID;
    /* Rust first: its older mangling is also valid C++, with a hash left at the end. */
    enum demangling outcome = run(rust_demangle_callback, 0, mangled, name);
    if (outcome != OUTCOME_INVALID || mangled[1] == 'R')
        return outcome;
    /* libiberty's own limit is 1,024 bytes, which templates pass easily. */
    const int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    if (strlen(mangled) > MAX_MANGLED_LENGTH ||
        is_costly_name(mangled, options, MAX_DEMANGLED_LENGTH))
        return OUTCOME_TOO_LONG;
    return run(cplus_demangle_v3_callback, options, mangled, name);
}

/* `symbol` has no version; a clone's suffixes are left out. */
static enum demangling parse_source_name(struct text symbol, struct buffer *name)
{
    struct text source = without_clone_suffixes(symbol);
    AUTO_FREE char *mangled = string_copy_n(source.data, source.length);
    return parse(mangled, name);
}

static struct text without_version(const char *name)
{
    return text_between(name, strchrnul(name, '@'));
}

bool is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

void demangle(const char *linkage_name, struct buffer *out)
{
    AUTO(buffer_deinit) struct buffer name = {0};
    if (!is_mangled(linkage_name) ||
        parse_source_name(without_version(linkage_name), &name) != OUTCOME_PARSED) {
        buffer_puts(out, linkage_name);
        return;
    }
    struct text symbol = without_version(linkage_name);
    struct text suffixes = text_after(symbol, without_clone_suffixes(symbol).length);
    buffer_add(out, name.data, name.size);
    if (suffixes.length)
        buffer_printf(out, " [clone %.*s]", TEXT_ARGS(suffixes));
    buffer_puts(out, text_end(symbol));
}

bool is_too_long_to_demangle(const char *name)
{
    AUTO(buffer_deinit) struct buffer scratch = {0};
    return is_mangled(name) &&
           parse_source_name(without_version(name), &scratch) == OUTCOME_TOO_LONG;
}

static bool drop_rust_hash(struct text *name)
{
    enum { HASH_DIGITS = 16, HASH_LENGTH = 3 + HASH_DIGITS };
    const char *suffix = text_find(*name, ".llvm.");
    struct text plain = suffix ? text_between(name->data, suffix) : *name;
    plain.length -= suffix && text_ends_with(plain, " (") ? 2 : 0;
    if (plain.length <= HASH_LENGTH)
        return false;
    const char *hash = text_end(plain) - HASH_LENGTH;
    if (!starts_with(hash, "::h") || strspn(hash + 3, "0123456789abcdef") != HASH_DIGITS)
        return false;
    *name = text_between(name->data, hash);
    return true;
}

bool finish_rust_name(const char *name, struct buffer *out)
{
    struct text path = text_of(name);
    if (!strstr(name, "::") && !strchr(name, '$'))
        return false;
    bool had_hash = drop_rust_hash(&path);
    if (!had_hash && !strstr(name, "$LT$") && !strstr(name, "$u7b$") && !strstr(name, "$u20$"))
        return false;
    AUTO(buffer_deinit) struct buffer mangled = {0};
    buffer_puts(&mangled, "_ZN");
    for (struct text rest = path; rest.length;) {
        struct text part = text_take_until(&rest, ':');
        if (part.length)
            buffer_printf(&mangled, "%zu%.*s", part.length, TEXT_ARGS(part));
    }
    buffer_puts(&mangled, "17h0123456789abcdefE");
    AUTO(buffer_deinit) struct buffer finished = {0};
    bool is_parsed =
        run(rust_demangle_callback, 0, buffer_string(&mangled), &finished) == OUTCOME_PARSED;
    if (is_parsed || had_hash)
        buffer_add(out, is_parsed ? finished.data : path.data,
                   is_parsed ? finished.size : path.length);
    return is_parsed || had_hash;
}
