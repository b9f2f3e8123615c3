#include "symbols/unwind/habits.h"

enum { RESULT_REGISTER = 0, FRAME_POINTER = 6, STACK_POINTER = 7, PROGRAM_COUNTER = 16 };

static uint64_t plain_address(const struct stack_snapshot *snapshot, uint64_t stored)
{
    (void)snapshot;
    return stored;
}

static uint64_t least_frame_size(const struct code_place *place, const struct unwind_rule *rule,
                                 uint64_t start)
{
    enum { LONGEST_PROLOGUE = 64, ALWAYS_LISTED = 3 /* the stack and frame pointers and the pc */ };
    uint64_t pushed = STACK_WORD * (uint64_t)MAX(rule->register_count - ALWAYS_LISTED, 0);
    struct bytes code = binary_code(place->table->binary, start);
    code.size = MIN(code.size, MIN(place->address - start, LONGEST_PROLOGUE));
    for (size_t at = 0; at + 4 <= code.size; at++) {
        struct cursor size = cursor_of((struct bytes){code.data + at + 3, code.size - at - 3},
                                       place->table->binary->encoding);
        if (memcmp(code.data + at, "\x48\x83\xec", 3) == 0) /* sub $8, %rsp */
            return pushed + (cursor_u8(&size) & INT8_MAX);
        if (memcmp(code.data + at, "\x48\x81\xec", 3) == 0)
            return pushed + (cursor_u32(&size) & INT32_MAX);
    }
    return pushed;
}

/* glibc has no rule for the middle of clone(), which has no frame and returns twice. */
static enum step step_without_rule(struct stack_walker *walker, struct frame_state *frame,
                                   const struct code_place *place, bool is_calling)
{
    enum { SYSCALL_SIZE = 2 };
    if (is_calling)
        return STEP_LOST;
    struct bytes before = binary_code(place->table->binary, place->address - SYSCALL_SIZE);
    if (before.size >= SYSCALL_SIZE && memcmp(before.data, "\x0f\x05", SYSCALL_SIZE) == 0 &&
        frame_knows(frame, RESULT_REGISTER) && !frame->registers[RESULT_REGISTER])
        return STEP_END; /* the new thread */
    uint64_t caller;
    if (!frame_read(frame, frame->registers[STACK_POINTER], &caller) ||
        !could_be_return_address(walker, frame->snapshot, caller))
        return STEP_LOST;
    frame->pc_slot = frame->registers[STACK_POINTER];
    frame->registers[STACK_POINTER] += STACK_WORD;
    frame->registers[PROGRAM_COUNTER] = caller;
    return STEP_CALLER;
}

/* Every function with a frame saves it below its return address. */
static void restore_go_frame_pointer(struct frame_state *caller, uint64_t callee_stack_pointer)
{
    uint64_t record = caller->registers[STACK_POINTER] - FRAME_RECORD_SIZE, saved;
    if (frame_knows(caller, FRAME_POINTER) ? caller->registers[FRAME_POINTER] != record
                                           : record < callee_stack_pointer)
        return;
    caller->unknown |= register_bit(FRAME_POINTER);
    if (frame_read(caller, record, &saved))
        frame_set(caller, FRAME_POINTER, saved);
}

const struct frame_habits x86_64_habits = {&x86_64_architecture, true,
                                           plain_address,        least_frame_size,
                                           step_without_rule,    restore_go_frame_pointer};
