#include "cli/browser/screen_guard.h"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGALRM, SIGUSR1,
                                    SIGUSR2, SIGPIPE, SIGXCPU, SIGXFSZ, SIGABRT, SIGTRAP,
                                    SIGSEGV, SIGBUS,  SIGFPE,  SIGILL};
/* Held except while we wait for a key. */
static const int noted_signals[] = {SIGWINCH, SIGTSTP, SIGCONT};

static struct {
    int fd;
    struct termios modes;
    char undo[256];
    atomic_size_t undo_length;
    struct sigaction before[NSIG];
    sigset_t mask_before;
    volatile sig_atomic_t was_resized, must_stop;
} guard;

static void restore_terminal(void)
{
    size_t length = atomic_exchange(&guard.undo_length, 0);
    if (!length)
        return;
    (void)!write(STDOUT_FILENO, guard.undo, length);
    tcsetattr(guard.fd, TCSANOW, &guard.modes);
}

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

/* A real fault comes again on return, and so reaches the earlier handler with its details. */
static void on_fatal_signal(int number, siginfo_t *details, void *context)
{
    (void)context;
    restore_terminal();
    sigaction(number, &guard.before[number], NULL);
    if (!is_fault(number) || details->si_code <= 0)
        (void)raise(number);
}

static void note_signal(int number)
{
    if (number == SIGTSTP)
        guard.must_stop = true;
    else /* while we were stopped, no resize was sent to us */
        guard.was_resized = true;
}

void screen_guard_begin(int fd)
{
    guard.fd = fd;
    tcgetattr(fd, &guard.modes);
    before_dying = restore_terminal;
    struct sigaction fatal = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        int number = fatal_signals[i];
        sigaction(number, NULL, &guard.before[number]);
        if (guard.before[number].sa_handler == SIG_DFL || is_fault(number))
            sigaction(number, &fatal, NULL);
    }
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(noted_signals); i++) {
        int number = noted_signals[i];
        sigaddset(&held, number);
        sigaction(number, &(struct sigaction){.sa_handler = note_signal}, &guard.before[number]);
    }
    pthread_sigmask(SIG_BLOCK, &held, &guard.mask_before);
}

void screen_guard_arm(const char *undo)
{
    guard.undo_length = 0;
    if (!undo)
        return;
    size_t length = strnlen(undo, sizeof guard.undo);
    memcpy(guard.undo, undo, length);
    guard.undo_length = length;
}

void screen_guard_end(void)
{
    screen_guard_arm(NULL);
    before_dying = NULL;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &guard.before[fatal_signals[i]], NULL);
    for (size_t i = 0; i < COUNT_OF(noted_signals); i++)
        sigaction(noted_signals[i], &guard.before[noted_signals[i]], NULL);
    pthread_sigmask(SIG_SETMASK, &guard.mask_before, NULL);
}

enum wakening screen_guard_wait(int milliseconds)
{
    struct pollfd keys = {guard.fd, POLLIN};
    struct timespec patience = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    int count = ppoll(&keys, 1, milliseconds < 0 ? NULL : &patience, &guard.mask_before);
    if (guard.must_stop) {
        guard.must_stop = false;
        return WOKEN_BY_STOP;
    }
    if (guard.was_resized) {
        guard.was_resized = false;
        return WOKEN_BY_RESIZE;
    }
    if (keys.revents & (POLLHUP | POLLERR | POLLNVAL))
        return WOKEN_BY_HANG_UP;
    return count ? WOKEN_BY_INPUT : WOKEN_BY_TIME;
}

void screen_guard_stop(void)
{
    struct sigaction ours;
    sigset_t held;
    sigaction(SIGTSTP, &guard.before[SIGTSTP], &ours);
    kill(0, SIGTSTP);
    pthread_sigmask(SIG_SETMASK, &guard.mask_before, &held);
    pthread_sigmask(SIG_SETMASK, &held, NULL);
    sigaction(SIGTSTP, &ours, NULL);
}
