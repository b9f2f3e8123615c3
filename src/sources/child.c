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

void signal_guard_init(struct signal_guard *guard)
{
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGCHLD};
    *guard = (struct signal_guard){0};
    sigemptyset(&guard->held);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&guard->held, signals[i]);
    pthread_sigmask(SIG_BLOCK, &guard->held, &guard->mask_before);
    /* Were it ignored, the kernel would discard the exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &guard->child_action_before);
}

/* The next held signal, or 0 if none comes in time. */
static int take_signal(struct signal_guard *guard, long nanoseconds, siginfo_t *details)
{
    int number = sigtimedwait(&guard->held, details, &(struct timespec){.tv_nsec = nanoseconds});
    struct sigaction action;
    if ((number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGHUP) &&
        sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        guard->interruption = number;
    return MAX(number, 0);
}

void signal_guard_deinit(struct signal_guard *guard)
{
    siginfo_t details;
    while (take_signal(guard, 0, &details))
        continue;
    sigaction(SIGCHLD, &guard->child_action_before, NULL);
    pthread_sigmask(SIG_SETMASK, &guard->mask_before, NULL);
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
        if (read(child->channel, &failure, sizeof failure) != sizeof failure)
            return NULL;
        errno = failure;
    }
    return error_errno("cannot run %s", child->path);
}

static double nanoseconds_of(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

bool child_wait(struct child *child, struct signal_guard *guard)
{
    const long patience = 200L * 1000 * 1000;
    siginfo_t details;
    int number = take_signal(guard, patience, &details);
    /* The terminal sends its keys to the whole group, but a hang-up only to the leader. */
    if (number && number != SIGCHLD && details.si_pid != child->pid &&
        (details.si_code != SI_KERNEL || (number == SIGHUP && getsid(0) == getpid())))
        kill(child->pid, number);

    int status = 0;
    struct rusage usage = {0};
    if (wait4(child->pid, &status, WNOHANG, &usage) == 0)
        return false;
    close(child->channel);
    child->pid = 0;
    child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->exit_status = child->signal ? SIGNAL_STATUS_BASE + child->signal : WEXITSTATUS(status);
    child->user_time = nanoseconds_of(usage.ru_utime);
    child->system_time = nanoseconds_of(usage.ru_stime);
    child->peak_rss = (uint64_t)usage.ru_maxrss * 1024;
    return true;
}

void child_deinit(struct child *child)
{
    if (!child->pid)
        return;
    close(child->channel);
    waitpid(child->pid, NULL, 0);
    child->pid = 0;
}
