#include "symbols/unwind/expression.h"

#include <dwarf.h>
#include <endian.h>

enum { MAX_DEPTH = 16 };

bool frame_read(const struct frame_state *frame, uint64_t address, uint64_t *word)
{
    const struct stack_snapshot *snapshot = frame->snapshot;
    uint64_t offset = address - snapshot_stack_pointer(snapshot);
    if (offset >= snapshot->stack.size || snapshot->stack.size - offset < sizeof *word)
        return snapshot->read_beyond && snapshot->read_beyond(snapshot->memory, address, word);
    memcpy(word, snapshot->stack.data + offset, sizeof *word);
    *word = le64toh(*word);
    return true;
}

static bool register_plus(const struct frame_state *frame, uint64_t number, uint64_t offset,
                          uint64_t *value)
{
    *value = frame_knows(frame, number) ? frame->registers[number] + offset : 0;
    return frame_knows(frame, number);
}

/* The operations that take nothing from the stack. */
static bool operand(const struct frame_state *frame, const Dwarf_Op *operation, uint64_t cfa,
                    uint64_t *value)
{
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return register_plus(frame, atom - DW_OP_breg0, operation->number, value);
    if (atom == DW_OP_bregx || atom == DW_OP_regx)
        return register_plus(frame, operation->number, operation->number2, value);
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        *value = atom - DW_OP_lit0;
    else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        *value = operation->number;
    else if (atom == DW_OP_call_frame_cfa)
        *value = cfa;
    else
        return false;
    return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left = right < 64 ? *left << right : 0;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return atom == DW_OP_drop;
    }
}

/* It knows what PLTs, signal frames, realigned stacks and hand-written ciphers use. */
bool expression_evaluate(const struct frame_state *frame, const Dwarf_Op *operations, size_t count,
                         uint64_t cfa, uint64_t *result)
{
    uint64_t stack[MAX_DEPTH] = {0};
    size_t top = 0; /* slot 0 stays unused */
    for (const Dwarf_Op *operation = operations; operation < operations + count; operation++) {
        if (top + 1 < MAX_DEPTH && operand(frame, operation, cfa, &stack[top + 1])) {
            top++;
        } else if (top && operation->atom == DW_OP_plus_uconst) {
            stack[top] += operation->number;
        } else if (top && operation->atom == DW_OP_deref) {
            if (!frame_read(frame, stack[top], &stack[top]))
                return false;
        } else if (top > 1 && combine(operation->atom, &stack[top - 1], stack[top])) {
            top--;
        } else {
            return false;
        }
    }
    *result = stack[top];
    return top > 0;
}
