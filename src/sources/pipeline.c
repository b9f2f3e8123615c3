#include "sources/pipeline.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

static const int outlived_signals[] = {SIGINT, SIGQUIT, SIGPIPE};

/* Unlike SIG_IGN, a handler is not passed on to the programs that we start. */
static void outlive(int number)
{
    (void)number;
}

struct error *pipeline_start(struct pipeline *pipeline, const char *command,
                             const string_array *environment)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno("cannot run %s", command);
    AUTO_FREE string_array variables = {0};
    for (size_t i = 0; environment && i < environment->count; i++)
        array_push(&variables, environment->items[i]);
    array_push(&variables, NULL);
    const char *argv[] = {"sh", "-c", command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    pid_t pid;
    errno = posix_spawn(&pid, "/bin/sh", &actions, NULL, (char *const *)argv,
                        environment ? (char *const *)variables.items : environ);
    struct error *error = errno ? error_errno("cannot run %s", command) : NULL;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    if (error) {
        close(ends[1]);
        return error;
    }
    *pipeline = (struct pipeline){pid, ends[1]};
    for (size_t i = 0; i < COUNT_OF(outlived_signals); i++) {
        sigaction(outlived_signals[i], NULL, &pipeline->actions_before[i]);
        if (pipeline->actions_before[i].sa_handler == SIG_DFL)
            sigaction(outlived_signals[i], &(struct sigaction){.sa_handler = outlive}, NULL);
    }
    return NULL;
}

bool pipeline_finish(struct pipeline *pipeline)
{
    if (!pipeline->pid)
        return false;
    close_fd(&pipeline->fd);
    int status = 0;
    while (waitpid(pipeline->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    for (size_t i = 0; i < COUNT_OF(outlived_signals); i++)
        sigaction(outlived_signals[i], &pipeline->actions_before[i], NULL);
    pipeline->pid = 0;
    return WIFEXITED(status) &&
           (WEXITSTATUS(status) == CANNOT_EXECUTE || WEXITSTATUS(status) == NOT_FOUND);
}
