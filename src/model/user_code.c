#include "model/user_code.h"

#define STARTS_WITH_ANY(string, prefixes) starts_with_any(string, prefixes, COUNT_OF(prefixes))

static bool starts_with_any(const char *string, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; string && i < count; i++)
        if (string[0] == prefixes[i][0] && starts_with(string, prefixes[i]))
            return true;
    return false;
}

bool is_system_name(const char *name)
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

static bool has_any(const char *name, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

/* The headers and sources of the C++ and Rust standard libraries. */
static bool is_standard_source(const char *path)
{
    static const char *const starts[] = {"/rustc/", "/usr/src/rustc-", "/rust/deps/"};
    static const char *const parts[] = {"/include/c++/",       "/libstdc++-v3/",
                                        "/rustlib/",           "/library/core/src/",
                                        "/library/alloc/src/", "/library/std/src/"};
    return path && (STARTS_WITH_ANY(path, starts) || has_any(path, parts, COUNT_OF(parts)));
}

/* Those, other installed headers, and the sources that runtimes are built from. */
static bool is_system_source(const char *path)
{
    static const char *const starts[] = {"/usr/include/", "/usr/lib/", "/usr/local/go/src/",
                                         "$GOROOT/", "node:"};
    static const char *const parts[] = {"/lib/gcc/", "/lib/clang/", "sysdeps/"};
    return path && (is_standard_source(path) || STARTS_WITH_ANY(path, starts) ||
                    has_any(path, parts, COUNT_OF(parts)));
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
    start += strspn(start, "<&*");
    return start + (starts_with(start, "mut ") || starts_with(start, "dyn ") ? strlen("mut ") : 0);
}

static bool is_of_standard_crate(const char *name)
{
    static const char *const crates[] = {"core::", "alloc::", "hashbrown::", "std::"};
    return STARTS_WITH_ANY(name, crates);
}

/* In `<T as alloc::slice::ConvertVec>::to_vec`, and for `[u8]` or `str`, the trait decides. */
static bool is_standard_rust(const struct function *function, const char *name)
{
    const char *trait = function->name[0] == '<' ? strstr(name, " as ") : NULL;
    const char *path = strstr(name, "::");
    if (trait && (path > trait || name[0] == '['))
        name = trait + strlen(" as ");
    /* Only the standard library can give slices and `str` methods of their own. */
    const char *type = name + (name[0] == '<');
    if (function->name[0] == '<' && (type[0] == '[' || starts_with(type, "str>")))
        return true;
    /* A C++ program may well have a namespace `core`. */
    struct text file = text_of(function->file ? function->file : "");
    return is_of_standard_crate(name) &&
           (text_ends_with(file, ".rs") || (!file.length && !strchr(name, '(')) ||
            starts_with(function->linkage_name, "_R") || strstr(function->linkage_name, "17h"));
}

static bool is_of_standard_library(const struct function *function)
{
    static const char *const starts[] = {
        "std::",  "__gnu_cxx::", "__cxxabiv1::", "operator new", "operator delete", "__libc_",
        "__cxa_", "_IO_",        "_dl_",         "_int_malloc",  "_int_free",       "__mem",
        "__str",  "__rust_",     "__rdl_",       "__rg_",        "__rustc::",       "__rustc["};
    const char *name = qualified_name(function->name);
    return STARTS_WITH_ANY(name, starts) || is_standard_rust(function, name);
}

static bool is_go(const struct function *function)
{
    /* A C clone is `sort.part.0`. */
    return function->file && text_ends_with(text_of(function->file), ".go");
}

static bool is_standard_name(const struct function *function)
{
    static const char *const packages[] = {"java.", "java/", "javax.",   "jdk.",     "jdk/",
                                           "sun.",  "sun/",  "runtime.", "runtime/", "internal/"};
    static const char *const go_packages[] = {
        "bufio.",    "bytes.",   "compress/", "container/", "context.", "crypto/",
        "encoding/", "fmt.",     "hash/",     "io.",        "maps.",    "math.",
        "math/",     "net.",     "net/",      "os.",        "reflect.", "regexp.",
        "regexp/",   "slices.",  "sort.",     "strconv.",   "strings.", "sync.",
        "sync/",     "syscall.", "time.",     "unicode.",   "unicode/"};
    return is_of_standard_library(function) || STARTS_WITH_ANY(function->name, packages) ||
           (is_go(function) && STARTS_WITH_ANY(function->name, go_packages));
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

/* Without debug information, the user's closures go by the names of what they are inlined into. */
static bool runs_closure(const char *name)
{
    static const char *const starts[] = {"std::_Function_handler<", "std::thread::_State_impl<",
                                         "std::__1::__function::__func<",
                                         "std::__1::__thread_proxy"};
    static const char *const parts[] = {"__rust_begin_short_backtrace", "call_once{{vtable.shim}}"};
    return STARTS_WITH_ANY(qualified_name(name), starts) || has_any(name, parts, COUNT_OF(parts));
}

static bool is_container(const struct function *function)
{
    static const char *const starts[] = {
        "boost::container::", "boost::unordered::", "boost::multi_index::", "QArrayData::",
        "QListData::",        "QHashData::",        "java.util.",           "java/util/",
        "java.lang.",         "java/lang/"};
    static const char *const go_starts[] = {"bytes.", "strings.",   "slices.",
                                            "maps.",  "container/", "internal/bytealg."};
    const char *name = qualified_name(function->name);
    return STARTS_WITH_ANY(name, starts) || (is_go(function) && STARTS_WITH_ANY(name, go_starts)) ||
           (starts_with(name, "absl::") && strstr(name, "::container_internal::"));
}

/* Such as g_malloc0, CRYPTO_zalloc, sqlite3Realloc and xmlStrdup; or strdup in a static program. */
static bool is_named_as_wrapper(const char *name, bool is_in_library)
{
    static const char *const standard[] = {"strdup", "strndup", "wcsdup"};
    static const char *const parts[] = {"malloc",  "Malloc",  "calloc",  "Calloc",
                                        "realloc", "Realloc", "zalloc",  "strdup",
                                        "Strdup",  "strndup", "Strndup", "memdup"};
    static const char *const often_linked_in[] = {"PyMem_",  "_PyMem_", "PyObject_", "_PyObject_",
                                                  "CRYPTO_", "sqlite3", "g_"};
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (strcmp(name, standard[i]) == 0)
            return true;
    return (is_in_library || STARTS_WITH_ANY(name, often_linked_in)) &&
           has_any(name, parts, COUNT_OF(parts));
}

static bool is_named_as_malloc(const char *name)
{
    static const char *const ends[] = {"malloc", "Malloc",  "calloc",
                                       "Calloc", "realloc", "Realloc"};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (text_ends_with(text_of(name), ends[i]))
            return !strstr(name, "GC_"); /* a collection can run any code */
    return false;
}

enum wrapper_kind wrapper_kind_of(const struct profile *profile, uint32_t frame)
{
    static const char *const runtimes[] = {"libc.so",     "libc-2.",     "ld-",         "ld.so",
                                           "ld64.so",     "libstdc++",   "libc++",      "libstd-",
                                           "libtcmalloc", "libjemalloc", "libmimalloc", "libasan"};
    const struct frame *level = &profile->frames.items[frame];
    const struct function *function = &profile->functions.items[level->function];
    uint32_t module = profile->locations.items[level->location].address.module;
    if (!function->file && runs_closure(function->name))
        return NO_WRAPPER;
    if (STARTS_WITH_ANY(function->module, runtimes) || is_of_standard_library(function) ||
        is_container(function) ||
        is_standard_source(function->file ? function->file : level->file) ||
        strcmp(function->name, TRUNCATED_MARK) == 0)
        return WRAPPER;
    bool is_in_library = module != NO_ID && is_system_module(&profile->modules.items[module]);
    if (!is_named_as_wrapper(function->name, is_in_library))
        return NO_WRAPPER;
    return is_named_as_malloc(function->name) ? LIBRARY_MALLOC : WRAPPER;
}
