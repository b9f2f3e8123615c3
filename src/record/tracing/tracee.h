/* One traced x86-64 thread, and what can be done to it while it is stopped. */
#pragma once

#include <sys/types.h>

#include "model/unwinder.h"

/* In the kernel's order. */
struct registers {
    uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
    uint64_t call; /* the number of the system call that it is in, or NO_CALL */
    uint64_t rip, cs, flags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;
};

#define NO_CALL UINT64_MAX

enum system_call {
    CALL_WRITE = 1,
    CALL_CLOSE = 3,
    CALL_WRITEV = 20,
    CALL_SENDTO = 44,
    CALL_RECVFROM = 45,
    CALL_SENDMSG = 46,
    CALL_CLONE = 56,
    CALL_VFORK = 58,
    CALL_EXECVE = 59,
    CALL_SIGTIMEDWAIT = 128,
    CALL_IO_GETEVENTS = 208,
    CALL_SEMTIMEDOP = 220,
    CALL_TIMER_CREATE = 222,
    CALL_TIMER_SETTIME = 223,
    CALL_TIMER_DELETE = 226,
    CALL_EPOLL_WAIT = 232,
    CALL_EPOLL_PWAIT = 281,
    CALL_CLONE3 = 435,
    CALL_EPOLL_PWAIT2 = 441,
};

/* Words of its memory that we have changed, to be put back before any of its code runs. */
struct patch {
    uint64_t address, original;
};

struct patches {
    struct patch items[16];
    size_t count;
};

/* System calls that it is making for us (timers.h). */
struct errand {
    bool is_running, is_in_call;
    enum system_call call;
    struct registers saved;
    uint64_t saved_mask;
    struct patches patches;
    pid_t inner_tid;
    int signal;
};

/* A system call of its own that was cut short because it is traced (repairs.h). */
struct repair {
    enum { REPAIR_NONE, REPAIR_RESTARTING, REPAIR_RUNNING, REPAIR_CUT_AGAIN } phase;
    struct registers original;
    struct patches patches;
    int64_t began_at;
};

enum { NO_TIMER = -1 };

struct tracee {
    pid_t pid, tid;
    int timer;
    bool wants_timer;      /* to be made, or set going again */
    bool has_sampled;      /* its first signal comes early, and stands for less */
    bool is_leaving;       /* its timer is to be deleted, and then it is let go */
    bool has_new_program;  /* that has not been looked at yet */
    bool expects_pause;    /* we have asked it to stop */
    uint64_t call_address; /* of a `syscall` instruction; 0 until known */
    struct errand errand;
    struct repair repair;
};

/* ptrace() as the kernel has it. False, with errno set, if it fails. */
bool trace(int request, pid_t tid, uint64_t address, uint64_t data);

/* False for a 32-bit thread too. */
bool get_registers(const struct tracee *tracee, struct registers *registers);
void set_registers(const struct tracee *tracee, const struct registers *registers);
struct stack_snapshot snapshot_of(const struct registers *registers);

bool peek(const struct tracee *tracee, uint64_t address, uint64_t *word);
bool poke(const struct tracee *tracee, uint64_t address, uint64_t word);
bool patch(const struct tracee *tracee, struct patches *patches, uint64_t address, uint64_t word);
void unpatch(const struct tracee *tracee, struct patches *patches);

/* Where `size` bytes of its stack are free, below the part that functions may use unannounced. */
static inline uint64_t scratch_address(const struct registers *registers, size_t size)
{
    enum { RED_ZONE = 128, ALIGNMENT = 16 };
    return (registers->rsp - RED_ZONE - size) / ALIGNMENT * ALIGNMENT;
}

/* Sets `call_address` from its vDSO, so that none of its code need be changed. */
bool find_call_instruction(struct tracee *tracee);
