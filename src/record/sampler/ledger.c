#include "record/sampler/ledger.h"

uint32_t ledger_row(struct sampler *sampler, const struct thread *thread)
{
    id_array *stack = &sampler->stacks.stack;
    uint32_t row = samples_add(&sampler->profile->samples, IDS_OF(stack), thread->identity,
                               (double[METRIC_COUNT]){0});
    stack->count = 0;
    return row;
}

static void add_time(struct sampler *sampler, uint32_t row, uint32_t metric, int64_t start,
                     int64_t length)
{
    double *values = sampler->profile->samples.values.items + (size_t)row * METRIC_COUNT;
    values[metric] += (double)length;
    values[WALL_METRIC] += (double)length;
    timeline_add(
        &sampler->profile->timeline,
        (struct timed_cost){MAX(start, sampler->started_at), row, metric, (double)length, true});
}

static void charge(struct sampler *sampler, struct thread *thread, uint32_t row, int64_t end,
                   int64_t length)
{
    add_time(sampler, row, CPU_METRIC, end - length, length);
    thread->cpu.charged += length;
    sampler->charged += length;
}

void ledger_add_samples(struct sampler *sampler, struct thread *thread, int64_t time, int64_t count,
                        int64_t length)
{
    uint32_t row = thread->last_row = ledger_row(sampler, thread);
    charge(sampler, thread, row, time, length);
    sampler->profile->samples.values.items[(size_t)row * METRIC_COUNT + SAMPLES_METRIC] +=
        (double)count;
    thread->samples += count;
}

void ledger_add_wait(struct sampler *sampler, uint32_t row, int64_t start, int64_t length)
{
    if (length > 0)
        add_time(sampler, row, WAIT_METRIC, start, length);
}

static void charge_mark(struct sampler *sampler, struct thread *thread, const char *mark,
                        int64_t end, int64_t length)
{
    if (length <= 0)
        return;
    push_mark(&sampler->stacks, mark);
    charge(sampler, thread, ledger_row(sampler, thread), end, length);
}

/*
 * How far a thread's samples may fall short by chance. Each processor has a part of a period in
 * hand, and threads that take turns on one share its timer, and so get each other's samples.
 */
static int64_t leeway(const struct sampler *sampler, const struct thread *thread)
{
    int64_t chances = MIN(thread->samples, thread->times.turns);
    return thread->is_sampled
               ? sampler->period * (sampler->timer_count + (int64_t)sqrt((double)chances))
               : 0;
}

/* How much of what is owed was spent in the kernel. `stat` is NULL if the thread is gone. */
static int64_t kernel_part(const struct sampler *sampler, const struct thread *thread,
                           const struct thread_stat *stat, int64_t owed)
{
    const struct cpu_account *account = &thread->cpu;
    if (!thread->is_sampled || sampler->samples_come_late ||
        (sampler->sees_kernel && !thread->events_ended_at))
        return 0;
    int64_t counted = stat && !sampler->sees_kernel
                          ? stat->system_time - account->system_before - account->charged_to_kernel
                          : 0;
    /* Unless samples were lost, only the kernel can hide more from them than chance does. */
    bool is_hidden =
        !sampler->lost_samples && (owed > leeway(sampler, thread) || account->charged_to_kernel);
    int64_t still_due = thread->events_ended_at ? sampler->period / 2 : leeway(sampler, thread);
    return MAX(MAX(MIN(owed, counted), is_hidden ? owed - still_due : 0), 0);
}

static void charge_missed(struct sampler *sampler, struct thread *thread, int64_t owed,
                          int64_t left_open, int64_t time)
{
    struct thread_stat stat;
    bool has_stat = read_thread_stat(thread->tid, &stat);
    if (has_stat && !thread->process->is_reported)
        thread_rename(&sampler->tasks, thread, text_of(stat.name));
    int64_t kernel = kernel_part(sampler, thread, has_stat ? &stat : NULL, owed);
    thread->cpu.charged_to_kernel += kernel;
    charge_mark(sampler, thread, KERNEL_MARK, time, kernel);
    charge_mark(sampler, thread, UNSAMPLED_MARK, time - kernel, owed - kernel - left_open);
}

int64_t ledger_owed(const struct thread *thread, int64_t running)
{
    return running - thread->cpu.running_before - thread->cpu.charged;
}

void ledger_settle(struct sampler *sampler, struct thread *thread, int64_t now)
{
    const int64_t interval = 16L * MILLISECOND;
    struct cpu_account *account = &thread->cpu;
    if (thread->times.running == account->settled_running || now - account->settled_at < interval ||
        (thread->is_sampled && sampler->samples_come_late))
        return;
    account->settled_running = thread->times.running;
    account->settled_at = now;
    int64_t owed = ledger_owed(thread, thread->times.running);
    if (owed > 0)
        charge_missed(sampler, thread, owed, leeway(sampler, thread), thread->moved_at);
}

void ledger_close(struct sampler *sampler, struct thread *thread, int64_t now)
{
    int64_t owed = ledger_owed(thread, MAX(thread->times.running, thread->cpu.counted_by_events));

    int64_t refund = MIN(owed, sampler->overcharged);
    sampler->overcharged -= refund;
    owed -= refund;
    bool was_idle =
        thread->wait.row != NO_ID && thread->times.running >= thread->cpu.counted_by_events;
    int64_t end = was_idle ? thread->moved_at : now;
    /* A sample stands as much for the moments after it as for those before. */
    int64_t tail = thread->samples && thread->is_sampled ? MIN(owed, sampler->period / 2) : 0;
    if (tail > 0)
        charge(sampler, thread, thread->last_row, end - owed + tail, tail);
    charge_missed(sampler, thread, owed - tail, 0, end);
}

/* It is what processes used in ending, after they were last seen, and what escaped us altogether.
 */
void ledger_close_all(struct sampler *sampler, int64_t used, int64_t now)
{
    enum { MOST_PIECES = 1000 };
    int64_t missing = used - sampler->charged;
    if (missing < MILLISECOND)
        return;
    struct tasks *tasks = &sampler->tasks;
    struct thread others = {.identity = (uint32_t)tasks->identities.count};
    array_push(&tasks->identities,
               (struct identity){-1, -1, profile_string(sampler->profile, "[others]"),
                                 others.identity, NO_ID});
    int64_t pieces = MIN(missing / MILLISECOND, MOST_PIECES);
    int64_t step = (now - sampler->started_at) / pieces;
    for (int64_t piece = 1; piece <= pieces; piece++)
        charge_mark(sampler, &others, UNSAMPLED_MARK, sampler->started_at + piece * step,
                    missing * piece / pieces - others.cpu.charged);
}

void warn_unsampled(struct sampler *sampler, const struct thread *thread, const char *because)
{
    struct thread_stat stat;
    const char *name = read_thread_stat(thread->process->pid, &stat) ? stat.name : "a process";
    warnings_add(sampler->warnings, WARN_LOW_COVERAGE,
                 "%s is not sampled by %s, since %s; its CPU time is under " UNSAMPLED_MARK, name,
                 sampler->method->name, because);
}
