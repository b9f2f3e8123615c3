#include "record/tracing/tracee.h"

#include <elf.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "record/sampler/procfs.h"

bool trace(int request, pid_t tid, uint64_t address, uint64_t data)
{
    return syscall(SYS_ptrace, request, tid, address, data) >= 0;
}

bool get_registers(const struct tracee *tracee, struct registers *registers)
{
    struct iovec space = {registers, sizeof *registers};
    return trace(PTRACE_GETREGSET, tracee->tid, NT_PRSTATUS, (uintptr_t)&space) &&
           space.iov_len == sizeof *registers;
}

void set_registers(const struct tracee *tracee, const struct registers *registers)
{
    struct iovec space = {(void *)registers, sizeof *registers};
    trace(PTRACE_SETREGSET, tracee->tid, NT_PRSTATUS, (uintptr_t)&space);
}

struct stack_snapshot snapshot_of(const struct registers *registers)
{
    const struct registers *r = registers;
    return (struct stack_snapshot){&x86_64_architecture,
                                   .registers = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
                                                 r->rbp, r->rsp, r->r8, r->r9, r->r10, r->r11,
                                                 r->r12, r->r13, r->r14, r->r15, r->rip}};
}

bool peek(const struct tracee *tracee, uint64_t address, uint64_t *word)
{
    *word = 0;
    return trace(PTRACE_PEEKDATA, tracee->tid, address, (uintptr_t)word);
}

bool poke(const struct tracee *tracee, uint64_t address, uint64_t word)
{
    return trace(PTRACE_POKEDATA, tracee->tid, address, word);
}

bool patch(const struct tracee *tracee, struct patches *patches, uint64_t address, uint64_t word)
{
    uint64_t original;
    if (patches->count == COUNT_OF(patches->items) || !peek(tracee, address, &original) ||
        !poke(tracee, address, word))
        return false;
    patches->items[patches->count++] = (struct patch){address, original};
    return true;
}

void unpatch(const struct tracee *tracee, struct patches *patches)
{
    for (; patches->count; patches->count--)
        poke(tracee, patches->items[patches->count - 1].address,
             patches->items[patches->count - 1].original);
}

static uint64_t vdso_address(pid_t tid)
{
    AUTO(buffer_deinit) struct buffer contents = {0};
    proc_read(tid, "auxv", &contents);
    struct cursor in = cursor_of(buffer_bytes(&contents), (struct encoding){8, false});
    while (cursor_left(&in)) {
        uint64_t key = cursor_u64(&in), value = cursor_u64(&in);
        if (key == AT_SYSINFO_EHDR)
            return value;
    }
    return 0;
}

bool find_call_instruction(struct tracee *tracee)
{
    static const uint8_t instruction[] = {0x0f, 0x05};
    const Elf64_Ehdr *ours =
        (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
    if (tracee->call_address || !ours)
        return tracee->call_address;
    const uint8_t *found = memmem(ours, ours->e_shoff, instruction, sizeof instruction);
    uint64_t address =
        found ? vdso_address(tracee->tid) + (uint64_t)(found - (const uint8_t *)ours) : 0;
    uint64_t word;
    if (peek(tracee, address, &word) && memcmp(&word, instruction, sizeof instruction) == 0)
        tracee->call_address = address;
    return tracee->call_address;
}
