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

/* Unless samples were lost, only the kernel can hide more from them than chance does. */
static int64_t kernel_above(const struct sampler *sampler, const struct thread *thread)
{
    if (!thread->is_sampled || sampler->samples_come_late || sampler->lost_samples ||
        (sampler->sees_kernel && !thread->events_ended_at))
        return INT64_MAX;
    return thread->cpu.charged_to_kernel ? 0 : leeway(sampler, thread);
}

/* The system time that the kernel has counted, and no sample could see. It also renews the name. */
static int64_t hidden_system_time(struct sampler *sampler, struct thread *thread)
{
    struct thread_stat stat;
    if (!read_thread_stat(thread->tid, &stat))
        return 0;
    if (!thread->process->is_reported)
        thread_rename(&sampler->tasks, thread, text_of(stat.name));
    return thread->is_sampled && !sampler->sees_kernel
               ? stat.system_time - thread->cpu.system_before - thread->cpu.charged_to_kernel
               : 0;
}

static void charge_missed(struct sampler *sampler, struct thread *thread, int64_t missed,
                          int64_t kernel, int64_t time)
{
    kernel = MAX(kernel, 0);
    thread->cpu.charged_to_kernel += kernel;
    charge_mark(sampler, thread, KERNEL_MARK, time, kernel);
    charge_mark(sampler, thread, UNSAMPLED_MARK, time - kernel, missed - kernel);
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
    if (owed <= 0)
        return;
    int64_t sure = owed - leeway(sampler, thread);
    int64_t kernel = MIN(owed, hidden_system_time(sampler, thread));
    charge_missed(sampler, thread, sure,
                  owed > kernel_above(sampler, thread) ? MAX(kernel, sure) : kernel,
                  thread->moved_at);
}

void ledger_charge_last(struct sampler *sampler, const struct last_charge *last, int64_t owed,
                        int64_t system_time)
{
    struct thread thread = {.identity = last->identity};
    /* A sample stands as much for the moments after it as for those before. */
    int64_t tail = last->last_row == NO_ID ? 0 : MIN(owed, sampler->period / 2);
    if (tail > 0)
        charge(sampler, &thread, last->last_row, last->time - owed + tail, tail);
    owed -= tail;
    int64_t kernel = owed > last->kernel_above ? owed - sampler->period / 2 : 0;
    charge_missed(sampler, &thread, owed, MAX(kernel, MIN(owed, system_time)), last->time);
}

void ledger_close(struct sampler *sampler, struct thread *thread, int64_t now, int64_t unseen)
{
    int64_t system_time = hidden_system_time(sampler, thread);
    struct last_charge last = {thread->identity,
                               thread->samples && thread->is_sampled ? thread->last_row : NO_ID,
                               thread->wait.row != NO_ID ? thread->moved_at : now,
                               ledger_owed(thread, thread->times.running),
                               kernel_above(sampler, thread),
                               thread->wait.closed + thread->wait.length,
                               thread->times.running - thread->cpu.running_before,
                               unseen};
    if (unseen > 0) {
        array_push(&sampler->put_off, last);
        return;
    }
    int64_t refund = MIN(last.owed, sampler->overcharged);
    sampler->overcharged -= refund;
    ledger_charge_last(sampler, &last, last.owed - refund, system_time);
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
