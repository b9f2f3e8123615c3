/* The processes and threads being recorded, and which code each process has mapped where. */
#pragma once

#include "formats/perf/layout.h"
#include "record/sampler/code_files.h"

struct process {
    pid_t pid;
    size_t thread_count;
    uint32_t identity; /* that of its first thread */
    struct layout_table code;
    struct code_layout layout;
    string_array listed_paths; /* of each of `code.mappings`, as Linux gives it */
    bool is_reported;          /* perf events tell of its mappings; else /proc must be asked */
};

/* Who a sample belongs to. It outlives the thread, so that samples get the name that it ends with.
 */
struct identity {
    pid_t pid, tid;
    const char *name;
    uint32_t leader;  /* the identity whose name is the process's */
    uint32_t program; /* a leader's module; NO_ID until one is mapped */
};

/* The CPU time that the kernel has counted, against what is in the profile (ledger.h). */
struct cpu_account {
    int64_t running_before, system_before; /* the recording began */
    int64_t charged, charged_to_kernel;
    int64_t settled_running, settled_at;
};

/* The wait that a thread was last seen in (waits.h). */
struct open_wait {
    uint32_t row; /* NO_ID if it was running */
    int64_t start, length;
    int64_t closed;   /* the length of all before it */
    int64_t unplaced; /* time that it neither ran nor queued, and that no wait has had yet */
    bool needs_second_look;
};

struct thread {
    pid_t tid;
    struct process *process;
    uint32_t identity;
    bool is_sampled;    /* else all its CPU time is unsampled */
    int64_t samples;    /* under this identity */
    uint32_t last_row;  /* of those */
    bool has_ended;     /* it is removed once its last samples have been read */
    pid_t event_family; /* the thread whose perf events it has inherited; 0 until known */
    int64_t started_at, events_ended_at;

    int times_fd; /* -1 if it is not kept open */
    struct run_times times;
    int64_t polled_at, moved_at, next_poll;
    struct cpu_account cpu;
    struct open_wait wait;
};

/* Set `files.profile` and `highest_kept_fd`, and zero the rest, to begin. */
struct tasks {
    struct code_files files;
    ARRAY(struct thread *) threads;
    struct map position_of_tid;
    ARRAY(struct identity) identities;
    int64_t highest_kept_fd;
};

void tasks_deinit(struct tasks *tasks);

/* NULL if it is not known. */
struct thread *tasks_find(const struct tasks *tasks, pid_t tid);
/* A thread that began at `time`. It takes its name, and a new process its code, from `creator`. */
NEVER_NULL struct thread *tasks_add(struct tasks *tasks, pid_t pid, pid_t tid,
                                    const struct thread *creator, int64_t time);
/* One that was running before the recording. NULL if it is gone. */
struct thread *tasks_add_existing(struct tasks *tasks, pid_t tid);
/* The last thread takes its position. */
void tasks_remove(struct tasks *tasks, struct thread *thread);

void thread_rename(struct tasks *tasks, struct thread *thread, struct text name);
/* The thread that had it must have been removed. */
void thread_take_process_id(struct tasks *tasks, struct thread *thread);
/* The process's first thread runs another program. */
void thread_follow_exec(struct tasks *tasks, struct thread *thread, int64_t time);
bool thread_read_times(const struct tasks *tasks, struct thread *thread, struct run_times *times);

void process_map(struct tasks *tasks, struct process *process, struct listed_mapping listed);
void process_read_maps(struct tasks *tasks, const struct thread *thread);
/* Whether /proc still has the same file there. */
bool process_still_maps(const struct thread *thread, const struct mapping *mapping);
