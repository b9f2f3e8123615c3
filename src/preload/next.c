#include "preload/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "preload/this_thread.h"

extern HIDDEN struct next_function *const __start_next_functions[], *const __stop_next_functions[];

static bool is_ours(const void *address)
{
    Dl_info found, ours;
    return dladdr(address, &found) && dladdr(__start_next_functions, &ours) &&
           found.dli_fbase == ours.dli_fbase;
}

static void *look_up(void *handle, const char *symbol)
{
    int error = errno;
    bool was_busy = this_thread.is_busy;
    this_thread.is_busy = true;
    void *found = dlsym(handle, symbol);
    while (!found && dlerror())
        continue;
    this_thread.is_busy = was_busy;
    errno = error;
    return found;
}

any_function *next_look_up(struct next_function *function)
{
    /* Before glibc 2.34 dlsym() calls calloc(), and copes with its failure. */
    /* It is declared a leaf, so the compiler would drop stores to a plain variable. */
    static THREAD_LOCAL const struct next_function *volatile wanted;
    if (wanted && wanted == function)
        return function->substitute;
    const struct next_function *outer = wanted;
    wanted = function;
    any_function *found = (any_function *)look_up(RTLD_NEXT, function->linkage_name);
    wanted = outer;
    found = found ? found : function->substitute;
    function->found = found;
    return found;
}

static void look_up_listed(const char *only)
{
    for (struct next_function *const *at = __start_next_functions; at != __stop_next_functions;
         at++)
        if (!only || strcmp((*at)->linkage_name, only) == 0)
            next_function(*at);
}

/* dlerror() calls these first four, and a dlsym() in the midst of that would free its state. */
void next_look_up_all(void)
{
    look_up_listed("malloc");
    look_up_listed("calloc");
    look_up_listed("realloc");
    look_up_listed("free");
    look_up_listed(NULL);
}

/* The library stays loaded, so that the result stays good. */
any_function *next_seen_from(const void *caller, const char *symbol)
{
    Dl_info library;
    void *handle =
        dladdr(caller, &library) ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = handle ? look_up(handle, symbol) : NULL;
    return found && !is_ours(found) ? (any_function *)found : NULL;
}

any_function *program_definition(const char *symbol)
{
    void *found = look_up(RTLD_DEFAULT, symbol);
    return found && !is_ours(found) ? (any_function *)found : NULL;
}
