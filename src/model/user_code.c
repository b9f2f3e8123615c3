#include "model/user_code.h"

#define STARTS_WITH_ANY(string, prefixes) starts_with_any(string, prefixes, COUNT_OF(prefixes))

static bool starts_with_any(const char *string, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; string && i < count; i++)
        if (starts_with(string, prefixes[i]))
            return true;
    return false;
}

static bool is_system_name(const char *name)
{
    static const char *const names[] = {
        "libc.so",   "libc-2.",   "libm.so",     "libm-2.",     "libpthread",  "libdl.so",
        "librt.so",  "ld-linux",  "ld-musl",     "ld-2.",       "ld.so",       "ld64.so",
        "libstdc++", "libc++",    "libgcc_s",    "libgomp",     "libomp",      "libunwind",
        "libstd-",   "libjvm",    "libtcmalloc", "libjemalloc", "libprofiler", "linux-vdso",
        "[vdso",     "[vsyscall", "[kernel",     "vmlinux"};
    return STARTS_WITH_ANY(name, names);
}

bool is_system_module(const struct module *module)
{
    static const char *const folders[] = {"/lib/",     "/lib32/",     "/lib64/",
                                          "/usr/lib/", "/usr/lib32/", "/usr/lib64/"};
    return !module->is_main &&
           (is_system_name(module->name) || STARTS_WITH_ANY(module->path, folders));
}

/* Standard headers, and the sources that runtimes are built from. */
static bool is_system_source(const char *path)
{
    static const char *const starts[] = {
        "/usr/include/",      "/usr/lib/", "/rustc/", "/usr/src/rustc-",
        "/usr/local/go/src/", "$GOROOT/",  "node:"};
    static const char *const parts[] = {
        "/include/c++/",    "/lib/gcc/", "/lib/clang/",        "/libstdc++-v3/",
        "sysdeps/",         "/rustlib/", "/library/core/src/", "/library/alloc/src/",
        "/library/std/src/"};
    for (size_t i = 0; path && i < COUNT_OF(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return STARTS_WITH_ANY(path, starts);
}

/* Past the return type that a C++ template's name starts with, and Rust's `<Type as Trait>`. */
static const char *qualified_name(const char *name)
{
    const char *start = name;
    int depth = 0;
    for (const char *at = name; *at && (depth || *at != '(' || at == start); at++) {
        if (!depth && starts_with(at, "operator"))
            break;
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (*at == ' ' && !depth)
            start = at + 1;
    }
    return start + strspn(start, "<&");
}

static bool is_standard_name(const struct function *function)
{
    static const char *const namespaces[] = {
        "std::",     "__gnu_cxx::", "__cxxabiv1::", "operator new", "operator delete",
        "__libc_",   "__cxa_",      "_IO_",         "_dl_",         "_int_malloc",
        "_int_free", "__mem",       "__str",        "__rust_",      "__rdl_",
        "java.",     "java/",       "javax.",       "jdk.",         "jdk/",
        "sun.",      "sun/",        "runtime.",     "runtime/",     "internal/"};
    static const char *const rust_crates[] = {"core::", "alloc::", "hashbrown::"};
    static const char *const go_packages[] = {
        "bufio.",    "bytes.",   "compress/", "container/", "context.", "crypto/",
        "encoding/", "fmt.",     "hash/",     "io.",        "maps.",    "math.",
        "math/",     "net.",     "net/",      "os.",        "reflect.", "regexp.",
        "regexp/",   "slices.",  "sort.",     "strconv.",   "strings.", "sync.",
        "sync/",     "syscall.", "time.",     "unicode.",   "unicode/"};
    const char *name = qualified_name(function->name);
    if (STARTS_WITH_ANY(name, namespaces))
        return true;
    /* A C++ program may well have a namespace `core`, and a C clone is `sort.part.0`. */
    struct text file = text_of(function->file ? function->file : "");
    if (STARTS_WITH_ANY(name, rust_crates))
        return text_ends_with(file, ".rs") || (!file.length && !strchr(name, '('));
    return text_ends_with(file, ".go") && STARTS_WITH_ANY(name, go_packages);
}

bool is_user_code(const struct profile *profile, uint32_t frame)
{
    const struct frame *level = &profile->frames.items[frame];
    const struct function *function = &profile->functions.items[level->function];
    uint32_t module = profile->locations.items[level->location].address.module;
    if (module == NO_ID ? is_system_name(function->module)
                        : is_system_module(&profile->modules.items[module]))
        return false;
    /* A stub belongs to the library that it leads to. */
    return !text_ends_with(text_of(function->name), "@plt") &&
           !is_system_source(function->file ? function->file : level->file) &&
           !is_standard_name(function);
}
