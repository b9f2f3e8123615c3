#include "record/tracing/timers.h"

#include <sys/ptrace.h>
#include <time.h>
#include <unistd.h>

/* The arguments lie on the thread's stack: a struct sigevent, a struct itimerspec and an id. */
enum { WORD = 8, EVENT_WORDS = 8, SETTING_WORDS = 4 };
enum {
    SETTING_AT = EVENT_WORDS * WORD,
    ID_AT = SETTING_AT + SETTING_WORDS * WORD,
    ARGUMENTS_SIZE = ID_AT + WORD
};

/* A timer that a killed hotarc left behind has another. */
static uint64_t our_mark(void)
{
    return (uint64_t)0x686f7461 << 32 | (uint32_t)getpid();
}

int timer_signal(const struct timers *timers, const struct thread_status *status)
{
    if (timers->may_use_stop)
        return SIGSTOP;
    return status->caught & signal_bit(SIGURG) && !(status->caught & signal_bit(SIGWINCH))
               ? SIGWINCH
               : SIGURG;
}

int64_t periods_of_signal(const siginfo_t *signal)
{
    bool is_ours =
        signal->si_code == SI_TIMER && (uintptr_t)signal->si_value.sival_ptr == our_mark();
    return is_ours ? 1 + (int64_t)signal->si_overrun : 0;
}

static int take_dead_timer(struct timers *timers, pid_t pid)
{
    array_each (dead, &timers->dead) {
        int timer = dead->timer;
        if (dead->pid == pid) {
            *dead = timers->dead.items[--timers->dead.count];
            return timer;
        }
    }
    return NO_TIMER;
}

void timers_forget(struct timers *timers, pid_t pid)
{
    while (take_dead_timer(timers, pid) != NO_TIMER)
        continue;
}

static bool lay_out_arguments(const struct timers *timers, struct tracee *tracee)
{
    struct errand *errand = &tracee->errand;
    uint64_t base = scratch_address(&errand->saved, ARGUMENTS_SIZE);
    const uint64_t second = 1000UL * MILLISECOND, period = (uint64_t)timers->period;
    /* An early first sample gives a short process one too. */
    uint64_t first = tracee->timer == NO_TIMER ? period / 4 : period;
    const struct patch words[] = {
        {0, our_mark()},
        {WORD, (uint64_t)SIGEV_THREAD_ID << 32 | (uint32_t)errand->signal},
        {2UL * WORD, (uint64_t)errand->inner_tid},
        {SETTING_AT, period / second},
        {SETTING_AT + WORD, period % second},
        {SETTING_AT + 2 * WORD, first / second},
        {SETTING_AT + 3 * WORD, first % second},
        {ID_AT, 0},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!patch(tracee, &errand->patches, base + words[i].address, words[i].original))
            return false;
    return true;
}

/* Points the thread at the next call. False if none is left. */
static bool start_next_call(struct timers *timers, struct tracee *tracee)
{
    struct errand *errand = &tracee->errand;
    struct registers call = errand->saved;
    uint64_t base = scratch_address(&call, ARGUMENTS_SIZE);
    int doomed = take_dead_timer(timers, tracee->pid);
    if (doomed == NO_TIMER && tracee->is_leaving) {
        doomed = tracee->timer;
        tracee->timer = NO_TIMER;
    }
    if (doomed != NO_TIMER) {
        errand->call = CALL_TIMER_DELETE;
        call.rdi = (uint64_t)doomed;
    } else if (!tracee->wants_timer || tracee->is_leaving) {
        return false;
    } else if (tracee->timer == NO_TIMER) {
        errand->call = CALL_TIMER_CREATE;
        call.rdi = CLOCK_THREAD_CPUTIME_ID;
        call.rsi = base;
        call.rdx = base + ID_AT;
    } else {
        errand->call = CALL_TIMER_SETTIME;
        call.rdi = (uint64_t)tracee->timer;
        call.rsi = call.r10 = 0;
        call.rdx = base + SETTING_AT;
        tracee->wants_timer = false;
    }
    call.rax = errand->call;
    call.call = NO_CALL; /* else the kernel would restart its own call first */
    call.rip = tracee->call_address;
    set_registers(tracee, &call);
    return true;
}

/* Leaving a restartable sequence and coming back would hide from it that it was interrupted. */
static bool is_in_restartable_sequence(const struct tracee *tracee, uint64_t pc)
{
    enum { GET_RSEQ_CONFIGURATION = 0x420f };
    uint64_t configuration[3] = {0}, sequence, start, length;
    return trace(GET_RSEQ_CONFIGURATION, tracee->tid, sizeof configuration,
                 (uintptr_t)configuration) &&
           peek(tracee, configuration[0] + WORD, &sequence) && sequence &&
           peek(tracee, sequence + WORD, &start) && peek(tracee, sequence + 2UL * WORD, &length) &&
           pc - start < length;
}

enum errand_outcome errand_begin(struct timers *timers, struct tracee *tracee,
                                 const struct thread_status *status)
{
    struct errand *errand = &tracee->errand;
    *errand =
        (struct errand){.inner_tid = status->inner_tid, .signal = timer_signal(timers, status)};
    if (!get_registers(tracee, &errand->saved) || !find_call_instruction(tracee) ||
        !trace(PTRACE_GETSIGMASK, tracee->tid, sizeof errand->saved_mask,
               (uintptr_t)&errand->saved_mask))
        return ERRAND_FAILED;
    if (is_in_restartable_sequence(tracee, errand->saved.rip))
        return ERRAND_POSTPONED;
    if (!tracee->is_leaving && !lay_out_arguments(timers, tracee)) {
        unpatch(tracee, &errand->patches);
        return ERRAND_FAILED;
    }
    /* No handler may run meanwhile. Forcing a blocked signal on it would reset that handler. */
    uint64_t held = ~(signal_bit(SIGSEGV) | signal_bit(SIGSYS)) | errand->saved_mask;
    trace(PTRACE_SETSIGMASK, tracee->tid, sizeof held, (uintptr_t)&held);
    errand->is_running = start_next_call(timers, tracee);
    return ERRAND_RUNS;
}

enum errand_outcome errand_continue(struct timers *timers, struct tracee *tracee)
{
    struct errand *errand = &tracee->errand;
    errand->is_in_call = !errand->is_in_call;
    if (errand->is_in_call)
        return ERRAND_RUNS;
    struct registers after;
    bool has_failed =
        errand->call != CALL_TIMER_DELETE && (!get_registers(tracee, &after) || after.rax != 0);
    uint64_t id;
    if (errand->call == CALL_TIMER_CREATE && !has_failed) {
        has_failed = !peek(tracee, scratch_address(&errand->saved, ARGUMENTS_SIZE) + ID_AT, &id);
        tracee->timer = has_failed ? NO_TIMER : (int)id;
    }
    if (!has_failed && start_next_call(timers, tracee))
        return ERRAND_RUNS;
    errand_end(tracee);
    return has_failed ? ERRAND_FAILED : ERRAND_DONE;
}

void errand_end(struct tracee *tracee)
{
    struct errand *errand = &tracee->errand;
    unpatch(tracee, &errand->patches);
    set_registers(tracee, &errand->saved);
    trace(PTRACE_SETSIGMASK, tracee->tid, sizeof errand->saved_mask,
          (uintptr_t)&errand->saved_mask);
    errand->is_running = false;
}
