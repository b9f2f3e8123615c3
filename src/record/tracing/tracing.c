/*
 * Sampling where perf events are refused: we trace every thread, and a timer on its CPU clock stops
 * it for a moment, in which its stack is read. See timers.h, repairs.h and hazards.h.
 */
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "record/sampler/ledger.h"
#include "record/sampler/refusals.h"
#include "record/tracing/hazards.h"
#include "record/tracing/repairs.h"
#include "record/tracing/stops.h"

enum {
    FOLLOW_ALL = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                 PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC
};

static void tracer_destroy(struct tracer *tracer)
{
    array_each (tracee, &tracer->tracees)
        free(*tracee);
    free(tracer->tracees.items);
    free(tracer->timers.dead.items);
    map_deinit(&tracer->position_of_tid);
    free(tracer);
}

/* CPU timers fire only on the kernel's tick. Under two of those, time drifts toward system calls.
 */
static int64_t shortest_period(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return 2 * (int64_t)tick.tv_nsec;
}

static struct error *trace_child(struct tracer *tracer, pid_t pid)
{
    if (!trace(PTRACE_SEIZE, pid, 0, FOLLOW_ALL | PTRACE_O_EXITKILL))
        return error_tracing_refused(pid, errno);
    tracer_add(tracer, pid, pid);
    tasks_add_existing(&tracer->sampler->tasks, pid);
    return NULL;
}

/* Nothing is stopped yet: a thread gets its timer once it is seen to run. */
static struct error *trace_existing(struct tracer *tracer, pid_t tid, pid_t target)
{
    struct sampler *sampler = tracer->sampler;
    struct thread_status status;
    if (tasks_find(&sampler->tasks, tid) || !read_thread_status(tid, &status) ||
        status.tracer == gettid())
        return NULL;
    const char *hazard = program_hazard(code_files_program(&sampler->tasks.files, tid), tid);
    if (!hazard && trace(PTRACE_SEIZE, tid, 0, FOLLOW_ALL)) {
        tracer_add(tracer, status.pid, tid);
    } else if (!hazard) {
        int cause = errno;
        struct thread_stat stat;
        if (!read_thread_stat(tid, &stat) || stat.is_exiting)
            return NULL;
        if (status.pid == target && !tracer->tracees.count)
            return error_tracing_refused(target, cause);
        hazard = "we may not trace it";
    }
    struct thread *thread = tasks_add_existing(&sampler->tasks, tid);
    if (thread && hazard)
        warn_unsampled(sampler, thread, hazard);
    return NULL;
}

static struct error *trace_family(struct tracer *tracer, pid_t pid)
{
    enum { MOST_ROUNDS = 3 };
    TRY(trace_existing(tracer, pid, pid));
    const struct tasks *tasks = &tracer->sampler->tasks;
    for (size_t round = 0, known = SIZE_MAX; round < MOST_ROUNDS && known != tasks->threads.count;
         round++) {
        AUTO_FREE id_array tids = {0};
        known = tasks->threads.count;
        list_family_threads(pid, &tids);
        array_each (tid, &tids)
            TRY(trace_existing(tracer, (pid_t)*tid, pid));
    }
    return NULL;
}

static struct error *start(struct sampler *sampler)
{
#ifndef __x86_64__
    return error_create("that works only on x86-64");
#endif
    const int64_t usual_period = 4L * MILLISECOND;
    struct tracer *tracer = allocate(1, sizeof *tracer);
    *tracer = (struct tracer){
        sampler, sampler->child,
        .timers = {MAX(sampler->period ? sampler->period : usual_period, shortest_period()),
                   sampler->child != NULL},
        .shared_filters = count_shared_filters(sampler->target)};
    struct error *error = (sampler->child ? trace_child : trace_family)(tracer, sampler->target);
    if (error) {
        tracer_destroy(tracer);
        return error;
    }
    sampler->state = tracer;
    sampler->period = tracer->timers.period;
    sampler->timer_count = 1;
    sampler->sees_kernel = sampler->samples_come_late = true;
    return NULL;
}

static bool answer_all(struct tracer *tracer)
{
    bool traces_any = answer_stops(tracer);
    if (tracer->child && !tracer_find(tracer, tracer->child->pid))
        child_look(tracer->child);
    return traces_any;
}

static void collect(struct sampler *sampler)
{
    answer_all(sampler->state);
}

static bool awaits_end(const struct sampler *sampler, const struct thread *thread)
{
    return tracer_find(sampler->state, thread->tid);
}

static bool holds(const struct sampler *sampler, const struct thread *thread)
{
    siginfo_t news = {0};
    return tracer_find(sampler->state, thread->tid) &&
           waitid(P_PID, (id_t)thread->tid, &news, WSTOPPED | WNOHANG | WNOWAIT | __WALL) == 0 &&
           news.si_pid;
}

static void notice(struct sampler *sampler, struct thread *thread)
{
    struct tracer *tracer = sampler->state;
    struct tracee *tracee = tracer_find(tracer, thread->tid);
    int64_t used = thread->times.running - thread->cpu.running_before;
    struct thread_status status;
    if (!tracee || tracee->wants_timer || tracee->is_leaving || tracee->timer != NO_TIMER ||
        used < MILLISECOND / 2 || !read_thread_status(thread->tid, &status))
        return;
    if (!(status.blocked & signal_bit(timer_signal(&tracer->timers, &status)))) {
        tracee->wants_timer = true;
        ask_to_pause(tracee);
    } else if (used > 3 * sampler->period) {
        warn_unsampled(sampler, thread,
                       "a thread blocks every signal that is safe after attaching (start it under "
                       "hotarc instead)");
    }
}

/* The kernel lets go of a thread unharmed when we end, unless it is one of these. */
static bool needs_parting(const struct tracer *tracer, const struct tracee *tracee)
{
    return tracer->child || tracee->timer != NO_TIMER || tracee->expects_pause ||
           tracee->errand.is_running || repair_is_under_way(tracee);
}

static void ask_all_to_leave(struct tracer *tracer)
{
    for (size_t i = tracer->tracees.count; i-- > 0;) {
        struct tracee *tracee = tracer->tracees.items[i];
        struct thread_stat stat;
        tracee->is_leaving = true;
        if (!needs_parting(tracer, tracee) || tracee->errand.is_running)
            continue;
        bool is_zombie =
            !tracer->child && read_thread_stat(tracee->tid, &stat) && stat.state == 'Z';
        if (is_zombie || !ask_to_pause(tracee))
            tracer_remove(tracer, tracee);
    }
}

static bool leave(void *state, bool must_end)
{
    const int64_t patience = 1000L * MILLISECOND;
    struct tracer *tracer = state;
    if (tracer->sampler) {
        tracer->sampler = NULL;
        tracer->leaving_since = monotonic_now();
        ask_all_to_leave(tracer);
    } else if (!tracer->is_out_of_patience && monotonic_now() - tracer->leaving_since > patience) {
        tracer->is_out_of_patience = true;
        ask_all_to_leave(tracer);
    }
    bool must_stay = answer_all(tracer);
    if (must_stay && !tracer->child) {
        must_stay = false;
        array_each (tracee, &tracer->tracees)
            must_stay |= needs_parting(tracer, *tracee);
    }
    if (must_stay && !must_end)
        return false;
    tracer_destroy(tracer);
    return true;
}

const struct method tracing_method = {"tracing", start,  collect,       awaits_end,
                                      holds,     notice, .leave = leave};
