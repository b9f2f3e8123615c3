/* What /proc says of a thread. Each read is false once the thread is gone, or if it is not ours. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/containers/array.h"
#include "model/unwinder.h"

enum { MILLISECOND = 1000 * 1000 };

/* Nanoseconds on the clock that perf events are stamped with. */
int64_t monotonic_now(void);

/* /proc/TID/task/TID/NAME, or -1. */
int proc_open(pid_t tid, const char *name);
/* Replaces `contents`. */
bool proc_read(pid_t tid, const char *name, struct buffer *contents);
/* Where /proc/PID/NAME leads, for the caller to free; or NULL. */
char *proc_link(pid_t pid, const char *name);

/* While none of these moves, the thread has not run. For a running one they lag by a tick. */
struct run_times {
    int64_t running, queued; /* nanoseconds on a processor, and waiting for one */
    int64_t turns;
};

/* `fd` is its "schedstat". */
bool read_run_times(int fd, struct run_times *times);

struct thread_stat {
    char name[64];
    char state; /* as ps shows it */
    bool is_exiting;
    pid_t parent;
    int64_t system_time; /* nanoseconds, to a hundredth of a second */
};

bool read_thread_stat(pid_t tid, struct thread_stat *stat);

struct thread_status {
    pid_t pid, parent, tracer;
    pid_t inner_tid; /* in its own namespace */
    uid_t user;      /* effective */
    gid_t group;
    uint64_t blocked, ignored, caught; /* signals: see signal_bit() */
    uint64_t seccomp_filters;
    bool gains_no_privileges;
};

bool read_thread_status(pid_t tid, struct thread_status *status);

static inline uint64_t signal_bit(int number)
{
    return (uint64_t)1 << (number - 1);
}

enum thread_state { THREAD_RUNNING, THREAD_BLOCKED, THREAD_ENDED };

/* Sets the registers that Linux tells of a blocked thread. Without them it has no architecture. */
enum thread_state read_thread_state(pid_t tid, struct stack_snapshot *snapshot);

/* One line of "maps" that is executable; or the same from a perf event. */
struct listed_mapping {
    uint64_t start, end, offset, inode;
    struct text path;
};

/* Takes lines up to the next executable one. False if there is none. */
bool take_listed_mapping(struct text *maps, struct listed_mapping *mapping);

/* Appends the threads of a process, and of all its descendants other than ourselves. */
void list_family_threads(pid_t pid, id_array *tids);
