#include "record/sampler/tasks.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/files.h"

static void forget_code(struct process *process)
{
    layout_table_deinit(&process->code);
    process->listed_paths.count = 0;
    process->layout = (struct code_layout){0};
}

static void copy_code(struct process *child, const struct process *parent)
{
    layout_table_copy(&child->code, &parent->code);
    array_each (path, &parent->listed_paths)
        array_push(&child->listed_paths, *path);
    child->layout = parent->layout;
}

void tasks_deinit(struct tasks *tasks)
{
    while (tasks->threads.count)
        tasks_remove(tasks, array_last(&tasks->threads));
    free(tasks->threads.items);
    free(tasks->identities.items);
    map_deinit(&tasks->position_of_tid);
    code_files_deinit(&tasks->files);
}

struct thread *tasks_find(const struct tasks *tasks, pid_t tid)
{
    uint32_t position = map_get(&tasks->position_of_tid, (uint32_t)tid);
    return position == NO_ID ? NULL : tasks->threads.items[position];
}

static struct process *find_process(const struct tasks *tasks, pid_t pid)
{
    const struct thread *leader = tasks_find(tasks, pid);
    if (leader)
        return leader->process;
    array_each (thread, &tasks->threads)
        if ((*thread)->process->pid == pid)
            return (*thread)->process;
    return NULL;
}

static void give_identity(struct tasks *tasks, struct thread *thread, const char *name)
{
    struct process *process = thread->process;
    thread->identity = (uint32_t)tasks->identities.count;
    thread->samples = 0;
    if (thread->tid == process->pid || process->identity == NO_ID)
        process->identity = thread->identity;
    array_push(&tasks->identities,
               (struct identity){process->pid, thread->tid, name, process->identity, NO_ID});
}

struct thread *tasks_add(struct tasks *tasks, pid_t pid, pid_t tid, const struct thread *creator,
                         int64_t time)
{
    struct process *process = pid == tid ? NULL : find_process(tasks, pid);
    if (!process) {
        process = allocate(1, sizeof *process);
        *process = (struct process){pid, .identity = NO_ID};
        if (creator) {
            copy_code(process, creator->process);
            process->is_reported = creator->process->is_reported;
        }
    }
    process->thread_count++;
    struct thread *thread = allocate(1, sizeof *thread);
    *thread = (struct thread){tid,
                              process,
                              .started_at = time,
                              .times_fd = -1,
                              .polled_at = time,
                              .moved_at = time,
                              .cpu.settled_at = time,
                              .wait.row = NO_ID};
    give_identity(tasks, thread, creator ? tasks->identities.items[creator->identity].name : NULL);
    if (creator && process != creator->process)
        tasks->identities.items[thread->identity].program =
            tasks->identities.items[creator->process->identity].program;
    *map_slot(&tasks->position_of_tid, (uint32_t)tid) = (uint32_t)tasks->threads.count;
    array_push(&tasks->threads, thread);
    return thread;
}

struct thread *tasks_add_existing(struct tasks *tasks, pid_t tid)
{
    struct thread_status status;
    struct thread_stat stat;
    if (!read_thread_status(tid, &status) || !read_thread_stat(tid, &stat))
        return NULL;
    struct thread *thread = tasks_add(tasks, status.pid, tid, NULL, monotonic_now());
    thread_rename(tasks, thread, text_of(stat.name));
    thread_read_times(tasks, thread, &thread->times);
    thread->cpu.running_before = thread->cpu.settled_running = thread->times.running;
    thread->cpu.system_before = stat.system_time;
    return thread;
}

void tasks_remove(struct tasks *tasks, struct thread *thread)
{
    uint32_t position = map_get(&tasks->position_of_tid, (uint32_t)thread->tid);
    struct thread *last = tasks->threads.items[--tasks->threads.count];
    tasks->threads.items[position] = last;
    *map_slot(&tasks->position_of_tid, (uint32_t)last->tid) = position;
    *map_slot(&tasks->position_of_tid, (uint32_t)thread->tid) = NO_ID;
    if (!--thread->process->thread_count) {
        layout_table_deinit(&thread->process->code);
        free(thread->process->listed_paths.items);
        free(thread->process);
    }
    close_fd(&thread->times_fd);
    free(thread);
}

void thread_rename(struct tasks *tasks, struct thread *thread, struct text name)
{
    tasks->identities.items[thread->identity].name = profile_text(tasks->files.profile, name);
}

void thread_take_process_id(struct tasks *tasks, struct thread *thread)
{
    uint32_t position = map_get(&tasks->position_of_tid, (uint32_t)thread->tid);
    *map_slot(&tasks->position_of_tid, (uint32_t)thread->tid) = NO_ID;
    thread->tid = thread->process->pid;
    *map_slot(&tasks->position_of_tid, (uint32_t)thread->tid) = position;
    close_fd(&thread->times_fd);
    thread->times_fd = -1;
    thread->has_ended = false;
}

void thread_follow_exec(struct tasks *tasks, struct thread *thread, int64_t time)
{
    const int64_t brief = 20L * MILLISECOND;
    forget_code(thread->process);
    /* The moment between a shell's fork and its exec is not worth a row of its own. */
    if (thread->identity != thread->process->identity || thread->samples ||
        time - thread->started_at > brief)
        give_identity(tasks, thread, NULL);
    tasks->identities.items[thread->identity].program = NO_ID;
    thread->has_ended = false;
    thread->started_at = time;
    thread->next_poll = 0;
}

bool thread_read_times(const struct tasks *tasks, struct thread *thread, struct run_times *times)
{
    int fd = thread->times_fd >= 0 ? thread->times_fd : proc_open(thread->tid, "schedstat");
    bool was_read = read_run_times(fd, times);
    if (fd <= tasks->highest_kept_fd || fd == thread->times_fd)
        thread->times_fd = fd;
    else
        close(fd);
    return was_read;
}

void process_map(struct tasks *tasks, struct process *process, struct listed_mapping listed)
{
    struct mapping mapping = code_files_add(&tasks->files, process->pid, listed);
    struct error *error = layout_add(&process->code, &process->layout, mapping);
    if (!error)
        array_push(&process->listed_paths, profile_text(tasks->files.profile, listed.path));
    error_destroy(error); /* such code stays unmapped, which naming warns of */
    uint32_t *program = &tasks->identities.items[process->identity].program;
    if (*program == NO_ID && mapping.space == ADDRESS_FILE_OFFSET &&
        path_could_be_program(tasks->files.profile->modules.items[mapping.module].path))
        *program = mapping.module;
}

void process_read_maps(struct tasks *tasks, const struct thread *thread)
{
    AUTO(buffer_deinit) struct buffer contents = {0};
    if (!proc_read(thread->tid, "maps", &contents) || !contents.size)
        return;
    forget_code(thread->process);
    struct text maps = {contents.data, contents.size};
    for (struct listed_mapping listed; take_listed_mapping(&maps, &listed);)
        process_map(tasks, thread->process, listed);
}

bool process_still_maps(const struct thread *thread, const struct mapping *mapping)
{
    const struct process *process = thread->process;
    const char *listed = process->listed_paths.items[mapping - process->code.mappings.items];
    if (!listed || listed[0] != '/')
        return true;
    AUTO_FREE char *name =
        string_format("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    AUTO_FREE char *path = proc_link(thread->tid, name);
    return path && strcmp(path, listed) == 0;
}
