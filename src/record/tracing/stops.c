#include "record/tracing/stops.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "record/sampler/ledger.h"
#include "record/sampler/waits.h"
#include "record/tracing/hazards.h"
#include "record/tracing/repairs.h"

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80 };

struct tracee *tracer_find(const struct tracer *tracer, pid_t tid)
{
    uint32_t position = map_get(&tracer->position_of_tid, (uint32_t)tid);
    return position == NO_ID ? NULL : tracer->tracees.items[position];
}

struct tracee *tracer_add(struct tracer *tracer, pid_t pid, pid_t tid)
{
    struct tracee *tracee = allocate(1, sizeof *tracee);
    *tracee = (struct tracee){pid, tid, NO_TIMER, .is_leaving = !tracer->sampler};
    *map_slot(&tracer->position_of_tid, (uint32_t)tid) = (uint32_t)tracer->tracees.count;
    array_push(&tracer->tracees, tracee);
    return tracee;
}

void tracer_remove(struct tracer *tracer, struct tracee *tracee)
{
    uint32_t position = map_get(&tracer->position_of_tid, (uint32_t)tracee->tid);
    struct tracee *last = tracer->tracees.items[--tracer->tracees.count];
    tracer->tracees.items[position] = last;
    *map_slot(&tracer->position_of_tid, (uint32_t)last->tid) = position;
    *map_slot(&tracer->position_of_tid, (uint32_t)tracee->tid) = NO_ID;
    free(tracee);
}

/* NULL if it is not being recorded. */
static struct thread *thread_of(const struct tracer *tracer, const struct tracee *tracee)
{
    return tracer->sampler ? tasks_find(&tracer->sampler->tasks, tracee->tid) : NULL;
}

bool ask_to_pause(struct tracee *tracee)
{
    tracee->expects_pause = true;
    return trace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
}

/* Any stop cancels a request to pause, so that is made again. */
static void resume(struct tracee *tracee, int signal)
{
    bool follows_calls = tracee->errand.is_running || repair_is_under_way(tracee);
    if (tracee->expects_pause && !follows_calls)
        ask_to_pause(tracee);
    trace(follows_calls ? PTRACE_SYSCALL : PTRACE_CONT, tracee->tid, 0, (uint64_t)signal);
}

static void give_up_sampling(struct tracer *tracer, struct tracee *tracee, const char *because)
{
    struct thread *thread = thread_of(tracer, tracee);
    if (thread && !tracee->is_leaving) {
        thread->is_sampled = false;
        warn_unsampled(tracer->sampler, thread, because);
    }
    tracee->is_leaving = true;
    tracee->wants_timer = false;
}

static void repair(struct tracer *tracer, struct tracee *tracee, const struct registers *registers)
{
    struct thread *thread = thread_of(tracer, tracee);
    /* A timeout may run a little long, but must never end early. */
    bool is_waiting = thread && thread->wait.row != NO_ID;
    int64_t began_at = is_waiting ? thread->moved_at : monotonic_now();
    struct run_times times;
    if (is_waiting && !(thread_read_times(&tracer->sampler->tasks, thread, &times) &&
                        times.turns - thread->times.turns <= 1))
        began_at = monotonic_now();
    repair_begin(tracee, *registers, began_at, !tracer->is_out_of_patience);
}

static void look_at_program(struct tracer *tracer, struct tracee *tracee,
                            const struct thread_status *status)
{
    tracee->has_new_program = false;
    const char *hazard = NULL;
    if (was_denied_privileges(status))
        hazard = arrange_second_exec(tracee)
                     ? "it would lose the privileges of its file"
                     : "it is set-user-ID and unreadable, and has lost its privileges";
    else if (tracer->sampler)
        hazard = program_hazard(code_files_program(&tracer->sampler->tasks.files, tracee->pid),
                                tracee->pid);
    if (hazard)
        give_up_sampling(tracer, tracee, hazard);
}

/* True if the thread has been set going for it. */
static bool start_errand(struct tracer *tracer, struct tracee *tracee)
{
    struct thread_status status;
    bool is_needed = tracee->is_leaving ? tracee->timer != NO_TIMER : tracee->wants_timer;
    if (!(is_needed || tracee->has_new_program) || !read_thread_status(tracee->tid, &status))
        return false;
    if (tracee->has_new_program)
        look_at_program(tracer, tracee, &status);
    if (status.seccomp_filters > tracer->shared_filters) {
        if (tracee->timer == NO_TIMER)
            give_up_sampling(tracer, tracee, "it has a seccomp filter of its own");
        tracee->wants_timer = false;
        return false;
    }
    if (tracee->is_leaving && tracee->timer == NO_TIMER)
        return false;
    enum errand_outcome outcome = errand_begin(&tracer->timers, tracee, &status);
    if (outcome == ERRAND_FAILED) {
        give_up_sampling(tracer, tracee, "it is a 32-bit program, or its memory is closed to us");
        return false;
    }
    resume(tracee, 0);
    tracee->expects_pause = true;
    if (outcome == ERRAND_POSTPONED)
        ask_to_pause(tracee);
    return true;
}

/* A timer that cannot be deleted and would stop the thread keeps us with it. */
static bool try_letting_go(struct tracer *tracer, struct tracee *tracee)
{
    if (!tracee->is_leaving || (tracee->timer != NO_TIMER && tracer->timers.may_use_stop) ||
        (repair_is_transfer(tracee) && !tracer->is_out_of_patience))
        return false;
    repair_abandon(tracee);
    trace(PTRACE_DETACH, tracee->tid, 0, 0);
    tracer_remove(tracer, tracee);
    return true;
}

/* A stop that we asked for, a new thread's first, or one of job control. */
static void on_pause(struct tracer *tracer, struct tracee *tracee, int signal)
{
    if (tracee->errand.is_running) {
        resume(tracee, 0); /* the pause at its end will show whether it is to stay stopped */
        return;
    }
    bool is_job_control = signal != SIGTRAP;
    /* Else it is being continued, and SIGCONT may have discarded our signal and so ended the timer.
     */
    if (!tracee->expects_pause && !is_job_control && tracee->timer != NO_TIMER &&
        tracer->timers.may_use_stop)
        tracee->wants_timer = true;
    tracee->expects_pause = false;
    struct registers registers;
    if (!is_job_control && get_registers(tracee, &registers))
        repair(tracer, tracee, &registers);
    if (tracer->child && tracee->tid == tracer->child->pid)
        tracer->child->stop_signal = is_job_control ? signal : 0;
    if (start_errand(tracer, tracee) || try_letting_go(tracer, tracee))
        return;
    tracee->expects_pause = tracee->is_leaving && repair_is_transfer(tracee);
    if (is_job_control)
        trace(PTRACE_LISTEN, tracee->tid, 0, 0);
    else
        resume(tracee, 0);
}

static void on_system_call(struct tracer *tracer, struct tracee *tracee)
{
    if (!tracee->errand.is_running) {
        repair_continue(tracee);
    } else {
        enum errand_outcome outcome = errand_continue(&tracer->timers, tracee);
        struct thread *thread = thread_of(tracer, tracee);
        if (outcome == ERRAND_FAILED)
            give_up_sampling(tracer, tracee, "it may not create a timer");
        else if (outcome == ERRAND_DONE && thread)
            thread->is_sampled = !tracee->is_leaving;
        if (outcome !=
            ERRAND_RUNS) /* only in a pause does the kernel restart an interrupted call */
            ask_to_pause(tracee);
    }
    resume(tracee, 0);
}

static bool is_ignored(const struct tracee *tracee, int signal)
{
    uint64_t by_default =
        signal_bit(SIGCHLD) | signal_bit(SIGURG) | signal_bit(SIGWINCH) | signal_bit(SIGCONT);
    struct thread_status status;
    return read_thread_status(tracee->tid, &status) &&
           (status.ignored | (by_default & ~status.caught)) & signal_bit(signal);
}

static void take_sample(struct tracer *tracer, struct tracee *tracee,
                        const struct registers *registers, int64_t periods)
{
    struct thread *thread = thread_of(tracer, tracee);
    if (!thread || !thread->is_sampled)
        return;
    struct stack_snapshot snapshot = snapshot_of(registers);
    read_stack(&tracer->sampler->stacks, thread, &snapshot, STANDS_STILL);
    int64_t length = periods * tracer->sampler->period;
    struct run_times times;
    if (!tracee->has_sampled && thread_read_times(&tracer->sampler->tasks, thread, &times))
        length = MAX(MIN(length, ledger_owed(thread, times.running)), 1);
    tracee->has_sampled = true;
    ledger_add_samples(tracer->sampler, thread, monotonic_now(), periods, length);
    thread->next_poll = 0;
}

static void on_signal(struct tracer *tracer, struct tracee *tracee, int signal)
{
    siginfo_t details = {0};
    trace(PTRACE_GETSIGINFO, tracee->tid, 0, (uintptr_t)&details);
    int64_t periods = periods_of_signal(&details);
    struct registers registers;
    if (tracee->errand.is_running && !periods && signal != SIGSTOP) {
        errand_end(tracee);
        if (details.si_code > 0) /* it is the errand's fault, not a signal for the program */
            give_up_sampling(tracer, tracee, "it may not create a timer");
        ask_to_pause(tracee);
        resume(tracee, details.si_code > 0 ? 0 : signal);
        return;
    }
    if (tracee->errand.is_running || !get_registers(tracee, &registers)) {
        resume(tracee, periods ? 0 : signal);
        return;
    }
    if (periods) {
        take_sample(tracer, tracee, &registers, periods);
        repair_begin(tracee, registers, 0, false);
    } else if (may_need_repair(&registers) || repair_is_under_way(tracee)) {
        if (is_ignored(tracee, signal))
            repair(tracer, tracee, &registers);
        else
            repair_abandon(tracee);
    }
    resume(tracee, periods ? 0 : signal);
}

/* Timers do not survive it, and a thread other than the first has taken the first one's id. */
static void on_exec(struct tracer *tracer, struct tracee *tracee)
{
    unsigned long former_tid = 0;
    trace(PTRACE_GETEVENTMSG, tracee->tid, 0, (uintptr_t)&former_tid);
    struct tracee *former = tracer_find(tracer, (pid_t)former_tid);
    if (former && former != tracee)
        tracer_remove(tracer, former);
    timers_forget(&tracer->timers, tracee->pid);
    *tracee = (struct tracee){tracee->pid,
                              tracee->tid,
                              NO_TIMER,
                              .wants_timer = tracer->timers.may_use_stop,
                              .is_leaving = !tracer->sampler,
                              .has_new_program = true,
                              .expects_pause = true};
    struct sampler *sampler = tracer->sampler;
    struct thread *thread = sampler ? tasks_find(&sampler->tasks, (pid_t)former_tid) : NULL;
    if (thread)
        follow_exec(sampler, thread, monotonic_now());
    struct thread_stat stat;
    if (thread && read_thread_stat(tracee->tid, &stat)) {
        thread_rename(&sampler->tasks, thread, text_of(stat.name));
        thread->is_sampled = false;
    }
    resume(tracee, 0);
}

/* Such a child soon begins another program, and its parent stands still until then. */
static bool is_vfork_child(const struct tracee *tracee)
{
    struct registers call;
    if (!get_registers(tracee, &call))
        return false;
    uint64_t flags = call.call == CALL_CLONE ? call.rdi : 0;
    if (call.call == CALL_CLONE3)
        peek(tracee, call.rdi, &flags);
    return call.call == CALL_VFORK || flags & CLONE_VFORK;
}

/* A new thread's first stop can come before its creator's report of it, so only that stop counts.
 */
static struct tracee *welcome(struct tracer *tracer, pid_t tid)
{
    struct thread_status status = {.pid = tid};
    struct thread_stat stat;
    read_thread_status(tid, &status);
    struct tracee *tracee = tracer_add(tracer, status.pid, tid);
    tracee->wants_timer = tracer->timers.may_use_stop && !is_vfork_child(tracee);
    tracee->expects_pause = true;
    struct sampler *sampler = tracer->sampler;
    if (!sampler)
        return tracee;
    struct thread *earlier = tasks_find(&sampler->tasks, tid);
    if (earlier)
        finish_thread(sampler, earlier, earlier->polled_at);
    struct thread *thread = tasks_add(&sampler->tasks, status.pid, tid, NULL, monotonic_now());
    if (read_thread_stat(tid, &stat))
        thread_rename(&sampler->tasks, thread, text_of(stat.name));
    return tracee;
}

static void on_stop(struct tracer *tracer, pid_t tid, int code)
{
    struct tracee *tracee = tracer_find(tracer, tid);
    tracee = tracee ? tracee : welcome(tracer, tid);
    int event = code >> 8, signal = code & 0xff;
    if (event == PTRACE_EVENT_STOP)
        on_pause(tracer, tracee, signal);
    else if (event == PTRACE_EVENT_EXEC)
        on_exec(tracer, tracee);
    else if (event)
        resume(tracee, 0);
    else if (signal == SYSTEM_CALL_STOP)
        on_system_call(tracer, tracee);
    else
        on_signal(tracer, tracee, signal);
}

/* Until we reap it, /proc still has its name and its CPU time. */
static void on_end(struct tracer *tracer, pid_t tid)
{
    struct tracee *tracee = tracer_find(tracer, tid);
    struct thread *thread = tracee ? thread_of(tracer, tracee) : NULL;
    if (thread)
        finish_thread(tracer->sampler, thread, monotonic_now());
    if (tracee && tracee->tid == tracee->pid)
        timers_forget(&tracer->timers, tracee->pid);
    else if (tracee && tracee->timer != NO_TIMER)
        array_push(&tracer->timers.dead, (struct dead_timer){tracee->pid, tracee->timer});
    if (tracee)
        tracer_remove(tracer, tracee);
    if (tracer->child && tid == tracer->child->pid)
        child_reap(tracer->child);
    else
        waitpid(tid, NULL, __WALL | WNOHANG);
}

bool answer_stops(struct tracer *tracer)
{
    const int ours = __WALL | __WNOTHREAD | WNOHANG;
    /* The kernel offers threads in one order, so a busy one could keep us from all else. */
    for (size_t answered = 0; answered <= tracer->tracees.count; answered++) {
        siginfo_t news = {0};
        if (waitid(P_ALL, 0, &news, WEXITED | WSTOPPED | WNOWAIT | ours) != 0)
            return errno != ECHILD;
        pid_t tid = news.si_pid;
        if (!tid)
            return true;
        if (news.si_code != CLD_TRAPPED && news.si_code != CLD_STOPPED)
            on_end(tracer, tid);
        else if (waitid(P_PID, (id_t)tid, &news, WSTOPPED | ours) == 0 && news.si_pid)
            on_stop(tracer, tid, news.si_status);
    }
    (void)raise(SIGCHLD); /* so that we are back at once */
    return true;
}
