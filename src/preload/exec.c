/*
 * The sampler reaches a new program through two variables. Scripts and servers often clear the
 * environment or preload an allocator of their own, so the two are put back at each exec.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>

#include "preload/channel.h"
#include "preload/next.h"

#define PRELOAD "LD_PRELOAD="

/* NOLINTNEXTLINE(readability-redundant-declaration): only glibc 2.34 and later have it */
int execveat(int folder, const char *path, char *const words[], char *const variables[], int flags);
const char *__asan_default_options(void); /* NOLINT(bugprone-reserved-identifier) */

NEXT_FUNCTION(execve, "execve", NULL);
NEXT_FUNCTION(execvpe, "execvpe", NULL);
NEXT_FUNCTION(fexecve, "fexecve", NULL);
NEXT_FUNCTION(execveat, "execveat", NULL);
NEXT_FUNCTION(posix_spawn, "posix_spawn", NULL);
NEXT_FUNCTION(posix_spawnp, "posix_spawnp", NULL);

static const char *own_path;

__attribute__((constructor)) static void find_own_path(void)
{
    Dl_info library;
    own_path = dladdr(&own_path, &library) ? library.dli_fname : NULL;
}

/* AddressSanitizer would refuse to come second. */
EXPORTED const char *__asan_default_options(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return "verify_asan_link_order=0";
}

static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

struct environment {
    char *const *variables;
    size_t count;
    const char *preloaded;
    bool has_ring;
    size_t room; /* bytes for a repaired copy; 0 if it is good as it is */
};

static struct environment examine(char *const *variables)
{
    struct environment old = {variables, .preloaded = ""};
    const char *setting = channel_setting();
    if (!setting || !own_path)
        return old;
    for (; variables && variables[old.count]; old.count++) {
        const char *variable = variables[old.count];
        if (after(variable, PRELOAD))
            old.preloaded = variable + strlen(PRELOAD);
        if (!after(variable, RING_VARIABLE "="))
            continue;
        if (strcmp(variable, setting) != 0) /* another recording takes over */
            return old;
        old.has_ring = true;
    }
    const char *others = after(old.preloaded, own_path);
    if (!old.has_ring || !others || !strchr(": ", *others))
        old.room = (old.count + 3) * sizeof *variables + sizeof PRELOAD ":" + strlen(own_path) +
                   strlen(old.preloaded);
    return old;
}

/* The loader passes over a library that is listed twice. */
static char *const *repair(const struct environment *old, const char **copy)
{
    char *preload = (char *)(copy + old->count + 3);
    char *end = stpcpy(stpcpy(preload, PRELOAD), own_path);
    if (*old->preloaded)
        stpcpy(stpcpy(end, ":"), old->preloaded);
    size_t count = 0;
    for (size_t i = 0; i < old->count; i++)
        if (!after(old->variables[i], PRELOAD))
            copy[count++] = old->variables[i];
    copy[count++] = preload;
    copy[count++] = old->has_ring ? NULL : channel_setting();
    copy[count] = NULL;
    return (char *const *)(void *)copy;
}

/* The copy is on the stack, since a child of vfork() shares its parent's heap. */
#define FOLLOWED(old) ((old).room ? repair(&(old), alloca((old).room)) : (old).variables)

EXPORTED int execve(const char *path, char *const words[], char *const variables[])
{
    struct environment old = examine(variables);
    return NEXT(execve)(path, words, FOLLOWED(old));
}

EXPORTED int execvpe(const char *name, char *const words[], char *const variables[])
{
    struct environment old = examine(variables);
    return NEXT(execvpe)(name, words, FOLLOWED(old));
}

EXPORTED int fexecve(int fd, char *const words[], char *const variables[])
{
    struct environment old = examine(variables);
    return NEXT(fexecve)(fd, words, FOLLOWED(old));
}

EXPORTED int execveat(int folder, const char *path, char *const words[], char *const variables[],
                      int flags)
{
    struct environment old = examine(variables);
    return NEXT(execveat)(folder, path, words, FOLLOWED(old), flags);
}

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const words[],
                         char *const variables[])
{
    struct environment old = examine(variables);
    return NEXT(posix_spawn)(pid, path, actions, attributes, words, FOLLOWED(old));
}

EXPORTED int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const words[],
                          char *const variables[])
{
    struct environment old = examine(variables);
    return NEXT(posix_spawnp)(pid, name, actions, attributes, words, FOLLOWED(old));
}

/* The C library's own forms of these would go past the ones above. */

EXPORTED int execv(const char *path, char *const words[])
{
    return execve(path, words, environ);
}

EXPORTED int execvp(const char *name, char *const words[])
{
    return execvpe(name, words, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *name, const char *first, va_list more,
                     bool has_variables)
{
    va_list ahead;
    va_copy(ahead, more);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(ahead, const char *))
        count++;
    va_end(ahead);
    const char **words = alloca(count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = i ? va_arg(more, const char *) : first;
    return exec(name, (char *const *)(void *)words,
                has_variables ? va_arg(more, char *const *) : environ);
}

#define LIST_FORM(form, exec, has_variables)                            \
    EXPORTED int form(const char *name, const char *first, ...)         \
    {                                                                   \
        va_list more;                                                   \
        va_start(more, first);                                          \
        int result = exec_list(exec, name, first, more, has_variables); \
        va_end(more);                                                   \
        return result;                                                  \
    }

LIST_FORM(execl, execve, false)
LIST_FORM(execle, execve, true)
LIST_FORM(execlp, execvpe, false)
