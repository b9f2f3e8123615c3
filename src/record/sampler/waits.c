#include "record/sampler/waits.h"

#include "record/sampler/ledger.h"

static void close_wait(struct sampler *sampler, struct thread *thread)
{
    if (thread->wait.row != NO_ID)
        ledger_add_wait(sampler, thread->wait.row, thread->wait.start, thread->wait.length);
    thread->wait.row = NO_ID;
    thread->wait.closed += thread->wait.length;
    thread->wait.length = 0;
}

static bool same_times(const struct run_times *a, const struct run_times *b)
{
    return a->running == b->running && a->queued == b->queued && a->turns == b->turns;
}

/* The row of the place where the thread is blocked; NO_ID if it is not. */
static uint32_t find_wait(struct sampler *sampler, struct thread *thread, bool *is_whole)
{
    struct stack_snapshot snapshot;
    enum thread_state state = read_thread_state(thread->tid, &snapshot);
    thread->has_ended = state == THREAD_ENDED;
    if (state != THREAD_BLOCKED ||
        (sampler->method->holds && sampler->method->holds(sampler, thread)))
        return NO_ID;
    /* News of an exec or a dlopen may not have reached us yet. */
    const struct process *process = thread->process;
    if (process->is_reported && !thread->wait.needs_second_look && snapshot.architecture &&
        !layout_find(&process->code, process->layout, snapshot_pc(&snapshot))) {
        *is_whole = false;
        return NO_ID;
    }
    struct stack_reader *stacks = &sampler->stacks;
    struct run_times after;
    *is_whole = true;
    if (snapshot.architecture) {
        *is_whole = read_stack(stacks, thread, &snapshot, STANDS_STILL);
        /* A thread that waits for microseconds at a time never stays for long enough. */
        if (!thread_read_times(&sampler->tasks, thread, &after) ||
            !same_times(&after, &thread->times)) {
            stacks->stack.count = 0;
            *is_whole = read_stack(stacks, thread, &snapshot, MAY_HAVE_MOVED);
        }
    } else {
        push_mark(stacks, UNSAMPLED_MARK);
    }
    return ledger_row(sampler, thread);
}

static void lengthen_wait(struct open_wait *wait, int64_t wanted, int64_t longest)
{
    int64_t more = MAX(MIN(wanted, longest), -wait->length);
    wait->length += more;
    wait->unplaced -= more;
}

/*
 * Shares out the time that the thread was blocked since the last poll between the wait that it was
 * in and the one that it is in. Only for a blocked thread are the scheduler's counters up to date.
 */
static void place_blocked_time(struct sampler *sampler, struct thread *thread, uint32_t row,
                               int64_t elapsed, int64_t now)
{
    struct open_wait *wait = &thread->wait;
    if (wait->row != NO_ID) {
        int64_t share = wait->unplaced;
        if (share > 0 && row != wait->row)
            share = row == NO_ID ? share - MIN(share, POLL_INTERVAL) / 2 : share / 2;
        lengthen_wait(wait, share, elapsed);
        /* The same wait over and over is one event, as long as it stays near its true place. */
        if (row != wait->row || now - wait->start - wait->length > POLL_INTERVAL)
            close_wait(sampler, thread);
    }
    if (row == NO_ID)
        return;
    if (wait->row == NO_ID) {
        lengthen_wait(wait, wait->unplaced, elapsed);
        wait->row = row;
        wait->start = now - wait->length;
    }
    /* The rest is waits between polls, or time that a hypervisor took. Little may be carried on. */
    wait->unplaced = MAX(MIN(wait->unplaced, MAX(elapsed, POLL_INTERVAL)), 0);
}

/* One that calls exec leaves /proc, to come back as its process's first, before we are told. */
static bool may_be_in_exec(const struct sampler *sampler, struct thread *thread)
{
    const int64_t longest_exec = 10000L * MILLISECOND;
    struct run_times times;
    return thread->tid != thread->process->pid && sampler->method->awaits_end(sampler, thread) &&
           monotonic_now() - thread->polled_at < longest_exec &&
           !thread_read_times(&sampler->tasks, thread, &times);
}

/* Whether what was just read under the thread's id may be the counters of its successor. */
static bool may_be_succeeded(const struct sampler *sampler, const struct thread *thread,
                             const struct run_times *times)
{
    if (thread->tid != thread->process->pid || thread->process->thread_count == 1 ||
        same_times(times, &thread->times))
        return false;
    bool is_too_much = times->running - thread->times.running >
                       monotonic_now() - thread->polled_at + POLL_INTERVAL;
    array_each (other, &sampler->tasks.threads)
        if ((*other)->process == thread->process && (is_too_much || (*other)->has_ended) &&
            may_be_in_exec(sampler, *other))
            return true;
    return false;
}

/* Perf events end where a process exits, but also where it gains privileges. */
static void check_events_ended(struct sampler *sampler, struct thread *thread)
{
    struct thread_stat stat;
    if (!thread->events_ended_at || !thread->is_sampled || thread->process->thread_count > 1 ||
        !read_thread_stat(thread->tid, &stat) || stat.is_exiting)
        return;
    thread_follow_exec(&sampler->tasks, thread, thread->events_ended_at);
    thread_rename(&sampler->tasks, thread, text_of(stat.name));
    thread->is_sampled = thread->process->is_reported = false;
    warn_unsampled(sampler, thread, "it is set-user-ID or has other privileges");
}

static void poll_thread(struct sampler *sampler, struct thread *thread)
{
    ledger_settle(sampler, thread, thread->polled_at);
    struct run_times before = thread->times, times;
    thread->has_ended =
        !thread_read_times(&sampler->tasks, thread, &times) || times.running < before.running;
    if (thread->has_ended || may_be_succeeded(sampler, thread, &times))
        return;
    thread->times = times;
    int64_t now = monotonic_now();
    int64_t elapsed = now - thread->polled_at;
    struct open_wait *wait = &thread->wait;
    bool has_moved = !same_times(&before, &thread->times);
    bool is_whole = true;
    thread->polled_at = now;
    if (!has_moved && wait->row != NO_ID) {
        wait->length += elapsed;

        uint32_t row = wait->needs_second_look ? find_wait(sampler, thread, &is_whole) : NO_ID;
        wait->row = row != NO_ID && is_whole ? row : wait->row;
        wait->needs_second_look = false;
        return;
    }
    thread->moved_at = now;
    sampler->profile->scheduling.queued += thread->times.queued - before.queued;
    check_events_ended(sampler, thread);
    wait->unplaced +=
        elapsed - (thread->times.running - before.running) - (thread->times.queued - before.queued);
    place_blocked_time(sampler, thread, find_wait(sampler, thread, &is_whole), elapsed, now);
    wait->needs_second_look = !is_whole;
    if (!thread->is_sampled && sampler->method->notice)
        sampler->method->notice(sampler, thread);
}

void poll_threads(struct sampler *sampler)
{
    /* Of many threads, the idle ones are looked at less often: 1,000 of them four times a second.
     */
    const int64_t rest_per_thread = MILLISECOND / 4;
    struct tasks *tasks = &sampler->tasks;
    int64_t longest_rest = (int64_t)tasks->threads.count * rest_per_thread - POLL_INTERVAL;
    int64_t now = monotonic_now();
    bool is_any_ready = false;
    for (size_t i = tasks->threads.count; i-- > 0;) {
        struct thread *thread = tasks->threads.items[i];
        if (thread->has_ended) {
            if (!may_be_in_exec(sampler, thread))
                finish_thread(sampler, thread,
                              thread->events_ended_at ? thread->events_ended_at
                                                      : thread->polled_at);
        } else if (thread->next_poll <= now) {
            poll_thread(sampler, thread);
            thread->next_poll = now + MIN((now - thread->moved_at) / 2, longest_rest);
            is_any_ready |= thread->wait.row == NO_ID;
        }
    }
    if (!is_any_ready && sampler->polled_at)
        sampler->profile->scheduling.all_blocked += now - sampler->polled_at;
    sampler->polled_at = now;
}

void finish_thread(struct sampler *sampler, struct thread *thread, int64_t time)
{
    struct run_times last;
    bool was_read = thread_read_times(&sampler->tasks, thread, &last) &&
                    last.running >= thread->times.running &&
                    !may_be_succeeded(sampler, thread, &last);
    if (!was_read)
        last = thread->times;
    int64_t elapsed = time - thread->polled_at;
    int64_t active = last.running - thread->times.running + last.queued - thread->times.queued;
    if (thread->wait.row != NO_ID && elapsed > 0)
        lengthen_wait(&thread->wait, elapsed - active, elapsed);
    if (active)
        close_wait(sampler, thread);
    thread->times = last;
    ledger_close(sampler, thread, time, was_read ? 0 : MIN(elapsed, 2 * POLL_INTERVAL));
    close_wait(sampler, thread);
    tasks_remove(&sampler->tasks, thread);
}

void succeed_leader(struct sampler *sampler, struct thread *thread, int64_t time)
{
    struct thread *leader = tasks_find(&sampler->tasks, thread->process->pid);
    if (leader == thread)
        return;
    if (leader) {
        /* Its counters in /proc are now the other thread's. */
        ledger_close(sampler, leader, time, 0);
        close_wait(sampler, leader);
        tasks_remove(&sampler->tasks, leader);
    }
    thread_take_process_id(&sampler->tasks, thread);
}

void follow_exec(struct sampler *sampler, struct thread *thread, int64_t time)
{
    succeed_leader(sampler, thread, time);
    close_wait(sampler, thread);
    thread_follow_exec(&sampler->tasks, thread, time);
}
