#include "record/collectors/perf_session.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/lines.h"
#include "record/sampler/refusals.h"
#include "record/sampler/rings.h"

static bool may_sample(bool only_user)
{
    struct perf_event_attr event = {.disabled = 1, .exclude_kernel = only_user, .exclude_hv = 1};
    int fd = open_perf_event(&event, 0, -1);
    return fd >= 0 && close(fd) == 0;
}

/* In a process group of its own, so that keys meant for the program do not reach it. */
static int spawn_perf(struct perf_session *session, const char *const *argv, int control)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, control, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, session->complaints, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, session->complaints, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, 3);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    int failure =
        posix_spawn(&session->pid, argv[0], &actions, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static struct error *error_from_complaints(int fd)
{
    enum { LINES_QUOTED = 2 };
    AUTO(buffer_deinit) struct buffer said = {0};
    AUTO(buffer_deinit) struct buffer quoted = {0};
    lseek(fd, 0, SEEK_SET);
    error_destroy(read_to_end(fd, "perf", UINT64_MAX, &said));
    struct text all = text_of(buffer_string(&said));
    const char *cause = text_find(all, "Error:");
    struct lines lines = lines_of(cause ? text_of(cause + strlen("Error:")) : all);
    for (int count = 0; count < LINES_QUOTED && lines_next_content(&lines) &&
                        !text_starts_with(lines.line, "Usage:");) {
        if (text_starts_with(lines.line, "Events ")) /* "enabled" or "disabled": no complaint */
            continue;
        buffer_printf(&quoted, " %.*s", TEXT_ARGS(lines.line));
        count++;
    }
    if (!may_sample(true))
        return error_prefix(error_perf_refused(getpid(), errno),
                            "perf cannot sample here, though plain `hotarc record` may");
    return error_create("perf failed:%s",
                        quoted.size ? buffer_string(&quoted) : " it gave no reason");
}

static struct error *finish(struct perf_session *session, bool has_failed)
{
    int status = 0;
    kill(session->pid, SIGINT);
    waitpid(session->pid, &status, 0);
    has_failed |= WIFSIGNALED(status) ? WTERMSIG(status) != SIGINT : WEXITSTATUS(status) != 0;
    struct error *error = has_failed ? error_from_complaints(session->complaints) : NULL;
    close(session->control);
    close(session->complaints);
    *session = (struct perf_session){0};
    return error;
}

struct error *perf_session_start(struct perf_session *session, const struct perf_options *options,
                                 pid_t target)
{
    AUTO_FREE char *pid = string_format("--pid=%ld", (long)target);
    AUTO_FREE char *frequency = string_format("--freq=%zu", options->frequency);
    const char *argv[] = {
        options->program, "record", "--event=cpu-clock", frequency, "--call-graph",
        options->call_graph, "--no-buildid-cache", "--delay=-1", "--control=fd:3,3", pid,
        "--output", options->output,
        /* Where the kernel may not be sampled, perf forgets to leave out its stacks. */
        may_sample(false) ? NULL : "--user-callchains", NULL};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno("cannot prepare to run perf");
    *session =
        (struct perf_session){.control = ends[0], .complaints = memfd_create("perf", MFD_CLOEXEC)};
    errno = spawn_perf(session, argv, ends[1]);
    struct error *error = errno ? error_errno("cannot run %s", options->program) : NULL;
    close(ends[1]);
    if (error) {
        close(session->control);
        close_fd(&session->complaints);
        *session = (struct perf_session){0};
        return error;
    }
    char answer[8];
    bool is_sampling = send(session->control, "enable\n", strlen("enable\n"), MSG_NOSIGNAL) > 0 &&
                       read(session->control, answer, sizeof answer) > 0;
    return is_sampling ? NULL : finish(session, true);
}

struct error *perf_session_stop(struct perf_session *session)
{
    return session->pid ? finish(session, false) : NULL;
}
