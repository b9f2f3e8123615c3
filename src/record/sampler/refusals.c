#include "record/sampler/refusals.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "record/sampler/procfs.h"

/* 0 if this kernel has no such setting. */
static int64_t kernel_setting(const char *name)
{
    AUTO_FREE char *path = path_join("/proc/sys/kernel", name);
    AUTO(buffer_deinit) struct buffer contents = {0};
    error_destroy(read_regular_file(path, UINT64_MAX, &contents));
    struct text text = text_of(buffer_string(&contents));
    int64_t value;
    return text_take_i64(&text, &value) ? value : 0;
}

static bool is_confined(void)
{
    struct thread_status ours;
    return read_thread_status(getpid(), &ours) && ours.seccomp_filters;
}

static struct error *error_foreign(pid_t target)
{
    struct thread_status theirs;
    if (geteuid() == 0 || !read_thread_status(target, &theirs) || theirs.user == geteuid())
        return NULL;
    return error_create("the process belongs to user %u; record as that user", theirs.user);
}

static struct error *error_filtered(const char *call)
{
    return error_create("a seccomp filter, such as a container's, forbids %s; allow that call (in "
                        "Docker, with --cap-add %s)",
                        call, strcmp(call, "ptrace") == 0 ? "SYS_PTRACE" : "PERFMON");
}

static struct error *error_other(const char *call, int cause)
{
    errno = cause;
    return error_errno("%s fails", call);
}

struct error *error_perf_refused(pid_t target, int cause)
{
    if (cause == ENOMEM)
        return error_create("too little memory may be locked for their buffers; raise `ulimit -l`");
    if (cause == EMFILE)
        return error_create("they need a file for each thread and processor; raise `ulimit -Hn`");
    TRY(error_foreign(target));
    int64_t level = kernel_setting("perf_event_paranoid");
    if (cause == EACCES && level > 2 && geteuid() != 0)
        return error_create("kernel.perf_event_paranoid is %d; set it to 2", (int)level);
    /* Without a filter, the kernel itself would find fault with a call that describes no event. */
    if (is_confined() && syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0) < 0 && errno != EFAULT)
        return error_filtered("perf_event_open");
    return error_other("perf_event_open", cause);
}

struct error *error_tracing_refused(pid_t target, int cause)
{
    if (is_confined() && syscall(SYS_ptrace, PTRACE_SEIZE, 0, 0, 0) < 0 && errno != ESRCH)
        return error_filtered("ptrace");
    TRY(error_foreign(target));
    struct thread_status theirs;
    if (read_thread_status(target, &theirs) && theirs.tracer)
        return error_create("process %d, such as a debugger, is tracing it already; end that",
                            theirs.tracer);
    int64_t scope = kernel_setting("yama/ptrace_scope");
    if (scope == 1)
        return error_create(
            "Yama allows it only for our own children (kernel.yama.ptrace_scope is 1); "
            "start the program under hotarc, or set that to 0");
    if (scope > 1)
        return error_create("Yama forbids it (kernel.yama.ptrace_scope is %d); %s", (int)scope,
                            scope == 2 ? "set that to 1" : "only a restart lowers that");
    return error_other("ptrace", cause);
}
