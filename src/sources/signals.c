#include "sources/signals.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BILLION = 1000 * 1000 * 1000 };

static sigset_t set_of(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* A signal does not say whether it was sent to a whole group. Another member can tell. */
_Noreturn static void bear_witness(int channel)
{
    /* Under our name, `pkill hotarc` would pass for a signal to the group. */
    prctl(PR_SET_NAME, "witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    for (int number; read(channel, &number, sizeof number) == sizeof number;) {
        sigset_t asked = set_of(number);
        number = sigtimedwait(&asked, NULL, &(struct timespec){0});
        send(channel, &number, sizeof number, MSG_NOSIGNAL);
    }
    _exit(0);
}

static void start_witness(struct signal_guard *guard)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    guard->witness = fork();
    if (guard->witness == 0) {
        close(ends[0]);
        bear_witness(ends[1]);
    }
    close(ends[1]);
    guard->witness_channel = ends[0];
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1}, sizeof(struct timeval));
}

static bool witness_had(const struct signal_guard *guard, int number)
{
    int answer;
    while (recv(guard->witness_channel, &answer, sizeof answer, MSG_DONTWAIT) > 0)
        continue; /* answers that came too late */
    return send(guard->witness_channel, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           recv(guard->witness_channel, &answer, sizeof answer, 0) > 0 && answer == number;
}

void signal_guard_init(struct signal_guard *guard)
{
    static const int signals[] = {SIGINT,  SIGQUIT, SIGTERM, SIGHUP,  SIGUSR1, SIGUSR2,
                                  SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGCHLD};
    *guard = (struct signal_guard){.witness_channel = -1};
    sigemptyset(&guard->held);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&guard->held, signals[i]);
    pthread_sigmask(SIG_BLOCK, &guard->held, &guard->mask_before);
    /* Were it ignored, the kernel would discard the exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &guard->child_action_before);
    start_witness(guard);
}

struct held_signal signal_guard_take(struct signal_guard *guard, int64_t nanoseconds)
{
    siginfo_t details;
    struct timespec patience = {nanoseconds / BILLION, nanoseconds % BILLION};
    int number = sigtimedwait(&guard->held, &details, &patience);
    if (number <= 0)
        return (struct held_signal){0};
    struct sigaction action;
    if ((number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGHUP) &&
        sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        guard->interruption = number;
    return (struct held_signal){number, details.si_pid,
                                number != SIGCHLD && witness_had(guard, number)};
}

void signal_guard_deinit(struct signal_guard *guard)
{
    if (guard->witness > 0) {
        kill(guard->witness, SIGKILL);
        waitpid(guard->witness, NULL, 0);
    }
    while (signal_guard_take(guard, 0).number)
        continue;
    if (guard->witness_channel >= 0)
        close(guard->witness_channel);
    sigaction(SIGCHLD, &guard->child_action_before, NULL);
    pthread_sigmask(SIG_SETMASK, &guard->mask_before, NULL);
}

void stop_ourselves(int number)
{
    sigset_t set = set_of(number);
    (void)raise(number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}
