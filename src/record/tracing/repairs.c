#include "record/tracing/repairs.h"

#include <errno.h>
#include <sys/socket.h>

#include "record/sampler/procfs.h"

/* The kernel's own code for: run the call again, unless a handler runs first. */
#define RESTART_UNLESS_HANDLED ((uint64_t)-514)
#define INTERRUPTED ((uint64_t)-EINTR)

enum { WORD = 8, IOVEC_SIZE = 2 * WORD };
/* In a struct msghdr. */
enum { MESSAGE_VECTOR = 2 * WORD, MESSAGE_COUNT = 3 * WORD, MESSAGE_CONTROL_LENGTH = 5 * WORD };

static bool was_interrupted(const struct registers *call)
{
    return call->rax == INTERRUPTED && call->call != NO_CALL && call->call != CALL_CLOSE;
}

static bool may_be_partial(const struct registers *call)
{
    if ((int64_t)call->rax <= 0)
        return false;
    if (call->call == CALL_RECVFROM)
        return (call->r10 & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && call->rax < call->rdx;
    if (call->call == CALL_WRITE || call->call == CALL_SENDTO)
        return call->rax < call->rdx;
    return call->call == CALL_WRITEV || call->call == CALL_SENDMSG;
}

bool may_need_repair(const struct registers *registers)
{
    return was_interrupted(registers) || may_be_partial(registers);
}

/* What is left of an array of struct iovec. */
struct vector_rest {
    uint64_t address, count;
    uint64_t first_base, first_length;
};

/* False if nothing is. */
static bool find_rest(const struct tracee *tracee, const struct registers *call,
                      struct vector_rest *rest)
{
    *rest = (struct vector_rest){call->rsi, call->rdx};
    if (call->call == CALL_SENDMSG && (!peek(tracee, call->rsi + MESSAGE_VECTOR, &rest->address) ||
                                       !peek(tracee, call->rsi + MESSAGE_COUNT, &rest->count)))
        return false;
    uint64_t length;
    for (uint64_t done = call->rax; rest->count && peek(tracee, rest->address + WORD, &length);
         done -= length) {
        if (done < length && peek(tracee, rest->address, &rest->first_base)) {
            rest->first_base += done;
            rest->first_length = length - done;
            return true;
        }
        rest->address += IOVEC_SIZE;
        rest->count--;
    }
    return false;
}

static bool is_vectored(const struct registers *call)
{
    return call->call == CALL_WRITEV || call->call == CALL_SENDMSG;
}

static void skip_what_is_done(struct tracee *tracee, struct registers *call)
{
    const struct registers *original = &tracee->repair.original;
    struct patches *patches = &tracee->repair.patches;
    struct vector_rest rest;
    if (!is_vectored(call)) {
        call->rsi += original->rax;
        call->rdx -= original->rax;
    } else if (!find_rest(tracee, original, &rest) ||
               !patch(tracee, patches, rest.address, rest.first_base) ||
               !patch(tracee, patches, rest.address + WORD, rest.first_length)) {
        call->call = NO_CALL; /* better short than twice */
    } else if (call->call == CALL_WRITEV) {
        call->rsi = rest.address;
        call->rdx = rest.count;
    } else {
        patch(tracee, patches, call->rsi + MESSAGE_VECTOR, rest.address);
        patch(tracee, patches, call->rsi + MESSAGE_COUNT, rest.count);
        patch(tracee, patches, call->rsi + MESSAGE_CONTROL_LENGTH, 0);
    }
}

static bool has_milliseconds(const struct registers *call)
{
    return (call->call == CALL_EPOLL_WAIT || call->call == CALL_EPOLL_PWAIT) &&
           (int32_t)call->r10 > 0;
}

/* The argument that points to a call's struct timespec; NULL if it has none. */
static uint64_t *timeout_argument(struct registers *call)
{
    uint64_t *argument = call->call == CALL_SIGTIMEDWAIT   ? &call->rdx
                         : call->call == CALL_IO_GETEVENTS ? &call->r8
                         : call->call == CALL_SEMTIMEDOP || call->call == CALL_EPOLL_PWAIT2
                             ? &call->r10
                             : NULL;
    return argument && *argument ? argument : NULL;
}

static void shorten_timeout(struct tracee *tracee, struct registers *call)
{
    const int64_t second = 1000L * MILLISECOND;
    int64_t waited = monotonic_now() - tracee->repair.began_at;
    uint64_t *argument = timeout_argument(call);
    uint64_t seconds, nanoseconds;
    if (!argument) {
        call->r10 = (uint64_t)MAX((int32_t)call->r10 - waited / MILLISECOND, 0);
    } else if (peek(tracee, *argument, &seconds) && peek(tracee, *argument + WORD, &nanoseconds) &&
               seconds < INT32_MAX) {
        int64_t left =
            MAX((int64_t)seconds * second + (int64_t)(nanoseconds % (uint64_t)second) - waited, 0);
        uint64_t copy = scratch_address(call, 2UL * WORD);
        if (patch(tracee, &tracee->repair.patches, copy, (uint64_t)(left / second)) &&
            patch(tracee, &tracee->repair.patches, copy + WORD, (uint64_t)(left % second)))
            *argument = copy;
    }
}

static bool is_same_call(const struct registers *a, const struct registers *b)
{
    return a->call == b->call && a->rip == b->rip && a->rsp == b->rsp;
}

void repair_begin(struct tracee *tracee, struct registers registers, int64_t began_at,
                  bool can_follow)
{
    struct repair *repair = &tracee->repair;
    struct vector_rest rest;
    if (repair_is_under_way(tracee) || !may_need_repair(&registers))
        return;
    bool is_transfer = !was_interrupted(&registers);
    if (is_transfer &&
        (!can_follow || (is_vectored(&registers) && !find_rest(tracee, &registers, &rest))))
        return;
    if (repair->phase == REPAIR_CUT_AGAIN && is_same_call(&registers, &repair->original))
        began_at = repair->began_at;
    bool must_follow = is_transfer || has_milliseconds(&registers) || timeout_argument(&registers);
    *repair = (struct repair){must_follow && can_follow ? REPAIR_RESTARTING : REPAIR_NONE,
                              registers, .began_at = began_at};
    registers.rax = RESTART_UNLESS_HANDLED;
    set_registers(tracee, &registers);
}

void repair_continue(struct tracee *tracee)
{
    struct repair *repair = &tracee->repair;
    struct registers call;
    if (!get_registers(tracee, &call))
        return;
    bool is_transfer = repair_is_transfer(tracee);
    if (repair->phase == REPAIR_RESTARTING) {
        repair->phase = is_same_call(&call, &repair->original) ? REPAIR_RUNNING : REPAIR_NONE;
        if (repair->phase == REPAIR_RUNNING)
            (is_transfer ? skip_what_is_done : shorten_timeout)(tracee, &call);
        set_registers(tracee, &call);
    } else if (repair->phase == REPAIR_RUNNING) {
        struct registers result = repair->original;
        result.rax = is_transfer ? result.rax + (uint64_t)MAX((int64_t)call.rax, 0) : call.rax;
        unpatch(tracee, &repair->patches);
        set_registers(tracee, &result);
        repair->phase = result.rax == INTERRUPTED ? REPAIR_CUT_AGAIN : REPAIR_NONE;
    }
}

void repair_abandon(struct tracee *tracee)
{
    if (repair_is_transfer(tracee))
        set_registers(tracee, &tracee->repair.original);
    tracee->repair.phase = REPAIR_NONE;
}
