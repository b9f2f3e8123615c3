#include "record/tracing/hazards.h"

#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { WORD = 8 };

static bool turns_off_leak_checks(pid_t pid)
{
    static const char setting[] = "detect_leaks=0";
    AUTO(buffer_deinit) struct buffer environment = {0};
    return proc_read(pid, "environ", &environment) &&
           memmem(environment.data, environment.size, setting, strlen(setting));
}

const char *program_hazard(const struct binary *program, pid_t pid)
{
    if (!program)
        return NULL;
    if (binary_mentions(program, "__asan_init") || binary_mentions(program, "__lsan_init"))
        return turns_off_leak_checks(pid)
                   ? NULL
                   : "LeakSanitizer would fail (detect_leaks=0 in ASAN_OPTIONS avoids that)";
    /* The other sanitizers only wrap the function. */
    bool is_debugger =
        binary_mentions(program, "ptrace") && !binary_mentions(program, "__interceptor_ptrace");
    return is_debugger ? "it uses ptrace itself, as a debugger does" : NULL;
}

/* Filters are only ever added, so those of a common ancestor are the same in both of us. */
uint64_t count_shared_filters(pid_t target)
{
    AUTO(map_deinit) struct map our_line = {0};
    struct thread_status status;
    for (pid_t pid = getpid(); pid && read_thread_status(pid, &status); pid = status.parent)
        *map_slot(&our_line, (uint32_t)pid) = 0;
    pid_t pid = target;
    while (pid && map_get(&our_line, (uint32_t)pid) == NO_ID && read_thread_status(pid, &status))
        pid = status.parent;
    /* What enters a container from outside has no parent, but gets the filter of its first process.
     */
    return read_thread_status(pid ? pid : 1, &status) ? status.seccomp_filters : 0;
}

bool was_denied_privileges(const struct thread_status *status)
{
    AUTO_FREE char *path = string_format("/proc/%d/exe", status->pid);
    struct stat file;
    struct statvfs mount;
    if (status->gains_no_privileges || stat(path, &file) != 0 ||
        (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
        return false;
    return (file.st_mode & S_ISUID && file.st_uid != status->user) ||
           (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != status->group) ||
           (status->user != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* The new stack begins with the count of the arguments, their pointers, and the environment's. */
bool arrange_second_exec(struct tracee *tracee)
{
    AUTO_FREE char *path = proc_link(tracee->pid, "exe");
    struct registers call;
    uint64_t count;
    if (!path || !get_registers(tracee, &call) || !find_call_instruction(tracee) ||
        !peek(tracee, call.rsp, &count))
        return false;
    size_t size = strlen(path) + 1;
    call.rdi = scratch_address(&call, size + WORD);
    for (size_t at = 0; at < size; at += WORD) {
        uint64_t word = 0;
        memcpy(&word, path + at, MIN(size - at, WORD));
        if (!poke(tracee, call.rdi + at, word))
            return false;
    }
    call.rsi = call.rsp + WORD;
    call.rdx = call.rsi + (count + 1) * WORD;
    call.rax = CALL_EXECVE;
    call.call = NO_CALL;
    call.rip = tracee->call_address;
    set_registers(tracee, &call);
    return true;
}
