#include "symbols/unwind/habits.h"

enum { RESULT_REGISTER = 0, FRAME_POINTER = 29, LINK_REGISTER, STACK_POINTER, PROGRAM_COUNTER };
enum { INSTRUCTION_SIZE = 4 };

#define SYSTEM_CALL "\x01\x00\x00\xd4"
#define SIGNAL_RETURN "\x68\x11\x80\xd2" SYSTEM_CALL

/*
 * Pointer authentication keeps its signature in the bits above the address. A sample does not say
 * how many of those the kernel uses, so the widths are tried, the widest first.
 */
static uint64_t plain_address(const struct stack_snapshot *snapshot, uint64_t stored)
{
    static const uint8_t widths[] = {52, 48, 47, 42, 39, 36};
    struct mapped_code code;
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        uint64_t address = stored & (register_bit(widths[i]) - 1);
        if (snapshot->find_code(snapshot->process, address - 1, &code))
            return address;
    }
    return stored;
}

/* GCC puts the record at the bottom of the frame. */
static uint64_t least_frame_size(const struct code_place *place, const struct unwind_rule *rule,
                                 uint64_t start)
{
    (void)place, (void)rule, (void)start;
    return 0;
}

static bool has_code_at(const struct code_place *place, uint64_t address, const char *code,
                        size_t size)
{
    struct bytes there = binary_code(place->table->binary, address);
    return there.size >= size && memcmp(there.data, code, size) == 0;
}

/* The kernel has put every register in a siginfo_t and a ucontext_t at the stack pointer. */
static enum step step_out_of_signal(struct frame_state *frame)
{
    enum { FIRST_REGISTER_AT = 128 + 176 + STACK_WORD };
    if (!frame_knows(frame, STACK_POINTER))
        return STEP_LOST;
    struct frame_state interrupted = {frame->snapshot};
    for (unsigned number = 0; number <= PROGRAM_COUNTER; number++) {
        interrupted.pc_slot =
            frame->registers[STACK_POINTER] + FIRST_REGISTER_AT + (uint64_t)number * STACK_WORD;
        if (!frame_read(frame, interrupted.pc_slot, &interrupted.registers[number]))
            return STEP_LOST;
    }
    *frame = interrupted;
    return STEP_INTERRUPTED;
}

/* Such code is the vDSO's return from a signal, a stub of the PLT, or the middle of clone(). */
static enum step step_without_rule(struct stack_walker *walker, struct frame_state *frame,
                                   const struct code_place *place, bool is_calling)
{
    if (has_code_at(place, place->address + is_calling, SIGNAL_RETURN, 2UL * INSTRUCTION_SIZE))
        return step_out_of_signal(frame);
    if (is_calling || !frame_knows(frame, LINK_REGISTER))
        return STEP_LOST;
    if (has_code_at(place, place->address - INSTRUCTION_SIZE, SYSTEM_CALL, INSTRUCTION_SIZE) &&
        !frame->registers[RESULT_REGISTER])
        return STEP_END; /* the new thread */
    uint64_t caller = plain_address(frame->snapshot, frame->registers[LINK_REGISTER]), saved = 0;
    /* If the newest record has it too, this function has a frame. */
    frame_read(frame, frame->registers[FRAME_POINTER] + STACK_WORD, &saved);
    if (plain_address(frame->snapshot, saved) == caller ||
        !could_be_return_address(walker, frame->snapshot, caller))
        return STEP_LOST;
    frame->registers[PROGRAM_COUNTER] = caller;
    frame->unknown |= register_bit(LINK_REGISTER);
    frame->pc_slot = 0;
    return STEP_CALLER;
}

/* A function's record straddles its stack pointer. */
static void restore_go_frame_pointer(struct frame_state *caller, uint64_t callee_stack_pointer)
{
    (void)callee_stack_pointer;
    frame_set(caller, FRAME_POINTER, caller->registers[STACK_POINTER] - STACK_WORD);
}

const struct frame_habits aarch64_habits = {&aarch64_architecture, false,
                                            plain_address,         least_frame_size,
                                            step_without_rule,     restore_go_frame_pointer};
