#include "sources/child.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

enum { SIGNAL_STATUS_BASE = 128, NOT_STARTED = 127 };

void environment_init(string_array *environment)
{
    *environment = (string_array){0};
    for (char **variable = environ; *variable; variable++)
        array_push(environment, string_copy(*variable));
}

void environment_set(string_array *environment, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *value = string_vformat(format, arguments);
    va_end(arguments);
    char *setting = string_format("%s=%s", name, value);
    array_each (variable, environment) {
        if (strncmp(*variable, setting, strlen(name) + 1) == 0) {
            free((char *)*variable);
            *variable = setting;
            return;
        }
    }
    array_push(environment, setting);
}

const char *environment_get(const string_array *environment, const char *name)
{
    array_each (variable, environment)
        if (starts_with(*variable, name) && (*variable)[strlen(name)] == '=')
            return *variable + strlen(name) + 1;
    return NULL;
}

_Noreturn static void become_program(const char *path, const char *const *argv,
                                     const char *const *environment,
                                     const struct signal_guard *guard, int channel)
{
    char go;
    if (read(channel, &go, 1) == 1) {
        sigaction(SIGCHLD, &guard->child_action_before, NULL);
        sigprocmask(SIG_SETMASK, &guard->mask_before, NULL);
        /* Unlike execve(), this runs a script without "#!", as a shell would. */
        execvpe(path, (char *const *)argv, (char *const *)environment);
        int failure = errno;
        send(channel, &failure, sizeof failure, MSG_NOSIGNAL);
    }
    _exit(NOT_STARTED);
}

struct error *child_create(struct child *child, const char *path, const char *const *argv,
                           const string_array *environment, const struct signal_guard *guard)
{
    AUTO_FREE string_array variables = {0};
    array_each (variable, environment)
        array_push(&variables, *variable);
    array_push(&variables, NULL);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno("cannot run %s", path);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        become_program(path, argv, variables.items, guard, ends[1]);
    }
    struct error *error = pid < 0 ? error_errno("cannot run %s", path) : NULL;
    close(ends[1]);
    if (error)
        close(ends[0]);
    else
        *child = (struct child){.path = path, .pid = pid, .channel = ends[0]};
    return error;
}

struct error *child_start(struct child *child)
{
    int failure;
    if (send(child->channel, "", 1, MSG_NOSIGNAL) == 1) {
        child->has_started = read(child->channel, &failure, sizeof failure) != sizeof failure;
        if (child->has_started)
            return NULL;
        errno = failure;
    }
    return error_errno("cannot run %s", child->path);
}

static double nanoseconds_of(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

void child_pass_on(struct child *child, struct held_signal signal)
{
    if (!child->pid || !signal.number || signal.number == SIGCHLD)
        return;
    if (is_job_stop(signal.number) || signal.number == SIGCONT)
        child->stop_asked = signal.number == SIGCONT ? 0 : signal.number;
    if (signal.sender != child->pid && !(signal.reached_group && getpgid(child->pid) == getpgrp()))
        kill(child->pid, signal.number);
}

void child_look(struct child *child)
{
    siginfo_t stop = {0}, end = {0};
    if (!child->pid)
        return;
    waitid(P_PID, (id_t)child->pid, &stop, WSTOPPED | WCONTINUED | WNOHANG);
    if (stop.si_pid)
        child->stop_signal = stop.si_code == CLD_STOPPED ? stop.si_status : 0;
    child->has_ended =
        waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid;
}

void child_follow_stop(struct child *child)
{
    /* An editor stops only itself. But whoever stops it from outside will continue only it. */
    if (!child->stop_asked && is_job_stop(child->stop_signal) &&
        tcgetpgrp(STDIN_FILENO) == getpgrp())
        child->stop_asked = child->stop_signal;
    if (!child->stop_signal || !child->stop_asked)
        return;
    stop_ourselves(child->stop_asked);
    child->stop_signal = child->stop_asked = 0;
}

void child_reap(struct child *child)
{
    int status = 0;
    struct rusage usage = {0};
    if (!child->pid)
        return;
    wait4(child->pid, &status, 0, &usage);
    child->pid = 0;
    child->has_ended = true;
    child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->exit_status = child->signal ? SIGNAL_STATUS_BASE + child->signal : WEXITSTATUS(status);
    child->user_time = nanoseconds_of(usage.ru_utime);
    child->system_time = nanoseconds_of(usage.ru_stime);
    child->peak_rss = (uint64_t)usage.ru_maxrss * 1024;
}

bool child_wait(struct child *child, struct signal_guard *guard)
{
    const long patience = 200L * 1000 * 1000;
    child_pass_on(child, signal_guard_take(guard, patience));
    child_look(child);
    child_follow_stop(child);
    if (child->has_ended)
        child_reap(child);
    return child->has_ended;
}

void child_deinit(struct child *child)
{
    if (!child->path)
        return;
    close(child->channel);
    child_reap(child);
    child->path = NULL;
}
