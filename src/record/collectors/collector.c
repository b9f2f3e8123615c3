#include "record/collectors/collector.h"

#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

#include "symbols/binary/open.h"
#include "symbols/find/library_search.h"

static bool is_static(const struct binary *program)
{
    size_t count;
    if (program->kind != BINARY_ELF || program->soname || elf_getphdrnum(program->elf, &count) != 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (gelf_getphdr(program->elf, (int)i, &header) && header.p_type == PT_INTERP)
            return false;
    }
    return true;
}

static bool changes_identity(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                        (status.st_mode & S_ISGID && status.st_gid != getgid()));
}

struct error *require_dynamic(const struct session *session, const char *advice)
{
    if (!session->program)
        return NULL;
    if (is_static(session->program))
        return error_create("%s is statically linked, so no library can be loaded into it; %s",
                            session->name, advice);
    if (changes_identity(session->path))
        return error_create(
            "%s is set-user-ID or set-group-ID, so the loader will add no collector "
            "to it; record a plain copy",
            session->name);
    return NULL;
}

char *find_library(const struct session *session, const char *soname)
{
    AUTO(binary_release) struct binary *ourselves = NULL;
    if (!session->program)
        error_destroy(binary_open("/proc/self/exe", &ourselves));
    const struct binary *like = session->program ? session->program : ourselves;
    return like ? library_find(soname, like->encoding, like->machine) : NULL;
}

struct error *preload(struct session *session, const char *soname)
{
    const char *chosen = session->options->collector;
    AUTO_FREE char *found = chosen ? string_copy(chosen) : find_library(session, soname);
    AUTO_FREE char *path = found ? realpath(found, NULL) : NULL;
    if (!path)
        return error_create("cannot find the library %s", chosen ? chosen : soname);
    /* LD_PRELOAD has no quoting. The link is hidden, and so not taken for a profile. */
    AUTO_FREE char *link = strpbrk(path, " :$") ? path_join(session->scratch, ".collector") : NULL;
    if (link && symlink(path, link) != 0)
        return error_errno("cannot create %s", link);
    const char *others = getenv("LD_PRELOAD");
    environment_set(&session->environment, "LD_PRELOAD", "%s%s%s", link ? link : path,
                    others ? ":" : "", others ? others : "");
    return NULL;
}

struct error *error_no_profile(const struct session *session, const char *collector)
{
    int signal = session->child.signal;
    if (signal == SIGPROF)
        return error_create("%s was killed by the profiling timer, which survives exec; record the "
                            "program that it starts directly",
                            session->name);
    if (signal)
        return error_create("no profile was written: %s was ended by signal %d (%s), and %s writes "
                            "when a program exits; let it exit, or use plain `hotarc record`",
                            session->name, signal, strsignal(signal), collector);
    return error_create(
        "no profile was written: %s writes when a program calls exit or returns "
        "from main, and %s did neither (it may end with _exit, as Go programs do, "
        "or leave its work to a process that is still running); use plain `hotarc record`",
        collector, session->name);
}

struct error *finish_draft(const struct session *session, struct draft *draft,
                           struct profile **profile)
{
    AUTO(loaded_deinit) struct loaded loaded = {0};
    TRY(draft_finish(draft, session->load, session->warnings, &loaded));
    *profile = loaded_take(&loaded);
    return NULL;
}

struct error *load_files(const struct session *session, const string_array *files,
                         const char *program, struct profile **profile)
{
    struct inputs inputs = {.programs = {&program, program ? 1 : 0}, .profiles = *files};
    AUTO(draft_deinit) struct draft draft = {0};
    TRY(draft_read(&draft, &inputs, session->load, session->warnings));
    return finish_draft(session, &draft, profile);
}
