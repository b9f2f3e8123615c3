#include "symbols/unwind/walk.h"

#include <gelf.h>

#include "symbols/code/call_sites.h"

enum { MAX_FRAMES = 8192, WORD = 8 };

/* A saved frame pointer and, above it, a return address. */
enum { FRAME_RECORD_SIZE = 2 * WORD };

/* Where a run-time address is. */
struct code_place {
    bool is_code;
    struct rule_table *table; /* NULL for generated code, or if the file is missing */
    uint64_t address;         /* at link time */
};

void stack_walker_deinit(struct stack_walker *walker)
{
    array_each (table, &walker->tables) {
        if (*table && (*table)->binary)
            rule_table_deinit(*table);
        free(*table);
    }
    free(walker->tables.items);
}

static struct rule_table *table_of(struct stack_walker *walker, uint32_t module)
{
    while (walker->tables.count <= module)
        array_push(&walker->tables, NULL);
    struct rule_table **table = &walker->tables.items[module];
    if (!*table) {
        *table = allocate_zeroed(1, sizeof **table);
        const struct binary *binary = walker->binary_of(walker->context, module);
        if (binary && binary->elf && binary->machine == EM_X86_64)
            rule_table_init(*table, binary);
    }
    return (*table)->binary ? *table : NULL;
}

static struct code_place place_of(struct stack_walker *walker,
                                  const struct stack_snapshot *snapshot, uint64_t address)
{
    struct mapped_code code;
    struct code_place place = {snapshot->find_code(snapshot->process, address, &code)};
    place.table = place.is_code ? table_of(walker, code.module) : NULL;
    if (place.table && !binary_link_address(place.table->binary, ADDRESS_FILE_OFFSET,
                                            address - code.start + code.offset, &place.address))
        place.table = NULL;
    return place;
}

bool could_be_return_address(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                             uint64_t address)
{
    struct code_place call = place_of(walker, snapshot, address - 1);
    return call.is_code && (!call.table || follows_call(call.table->binary, call.address + 1));
}

bool is_go_code(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                uint64_t address)
{
    struct code_place place = place_of(walker, snapshot, address);
    return place.table && place.table->is_go;
}

static bool follow_frame_pointer(struct frame_state *frame)
{
    uint64_t record = frame->registers[REGISTER_FP], saved, caller;
    if (!frame_knows(frame, REGISTER_FP) || record % WORD || !frame_read(frame, record, &saved) ||
        !frame_read(frame, record + WORD, &caller) || saved == record)
        return false;
    frame->registers[REGISTER_FP] = saved;
    frame->registers[REGISTER_SP] = record + FRAME_RECORD_SIZE;
    frame->registers[REGISTER_PC] = caller;
    frame->unknown = ~(1U << REGISTER_FP | 1U << REGISTER_SP | 1U << REGISTER_PC);
    return true;
}

/* The least distance from the stack pointer to the frame pointer, by the function's prologue. */
static uint64_t least_frame_size(const struct code_place *place, const struct unwind_rule *rule,
                                 uint64_t start)
{
    enum { LONGEST_PROLOGUE = 64, ALWAYS_LISTED = 3 /* the stack and frame pointers and the pc */ };
    uint64_t pushed = WORD * (uint64_t)MAX(rule->register_count - ALWAYS_LISTED, 0);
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

/* Whether the call before `caller` names another function of the same file than `start`. */
static bool calls_another(const struct code_place *caller, const struct code_place *callee,
                          uint64_t start)
{
    uint64_t target;
    if (caller->table != callee->table ||
        !direct_call_before(caller->table->binary, caller->address + 1, &target))
        return false;
    const struct section *section = binary_code_section(caller->table->binary, target);
    return target != start && section && !starts_with(section->name, ".plt");
}

/*
 * Of a blocked thread the kernel tells only the stack pointer and the pc. A frame pointer that no
 * callee saved is looked for above the function's variables, among which old frames may linger.
 */
static void recover_frame_pointer(struct stack_walker *walker, struct frame_state *frame,
                                  const struct code_place *place, const struct unwind_rule *rule)
{
    enum { FARTHEST = 1 << 18 };
    uint64_t start = rule_table_function_start(place->table, place->address);
    uint64_t nearest =
        frame->registers[REGISTER_SP] + (start ? least_frame_size(place, rule, start) : 0);
    uint64_t address;
    for (uint64_t record = nearest;
         record - nearest < FARTHEST && frame_read(frame, record + WORD, &address);
         record += WORD) {
        if (!could_be_return_address(walker, frame->snapshot, address))
            continue;
        struct code_place caller = place_of(walker, frame->snapshot, address - 1);
        if (record != nearest && calls_another(&caller, place, start))
            continue; /* where the prologue puts it, that would be a tail call */
        frame->registers[REGISTER_FP] = record;
        frame->unknown &= ~(1U << REGISTER_FP);
        return;
    }
}

/* The loader's first instructions have no rule. */
static bool is_entry_code(const struct code_place *place)
{
    enum { ENTRY_CODE_SIZE = 128 };
    GElf_Ehdr header;
    return place->table && gelf_getehdr(place->table->binary->elf, &header) && header.e_entry &&
           place->address - header.e_entry < ENTRY_CODE_SIZE;
}

enum step { STEP_CALLER, STEP_INTERRUPTED, STEP_END, STEP_LOST };

/* Go's tables leave it out. Every function with a frame saves it below its return address. */
static void restore_go_frame_pointer(struct frame_state *caller, uint64_t callee_stack_pointer)
{
    uint64_t record = caller->registers[REGISTER_SP] - FRAME_RECORD_SIZE;
    uint64_t *pointer = &caller->registers[REGISTER_FP];
    if (frame_knows(caller, REGISTER_FP) ? *pointer != record : record < callee_stack_pointer)
        return;
    caller->unknown &= ~(1U << REGISTER_FP);
    caller->unknown |= (uint32_t)!frame_read(caller, record, pointer) << REGISTER_FP;
}

static enum step step_by_rule(struct stack_walker *walker, struct frame_state *frame,
                              const struct code_place *place, const struct unwind_rule *rule)
{
    if (rule->needs_frame_pointer && !frame_knows(frame, REGISTER_FP))
        recover_frame_pointer(walker, frame, place, rule);
    uint64_t below = frame->registers[REGISTER_SP];
    if (!rule_apply(place->table, rule, frame))
        return STEP_LOST;
    if (rule->is_signal_frame)
        return STEP_INTERRUPTED;
    if (place->table->is_go && rule->is_from_debug_frame)
        restore_go_frame_pointer(frame, below);
    if (frame->registers[REGISTER_SP] < below)
        return STEP_LOST;
    return frame->registers[REGISTER_PC] ? STEP_CALLER : STEP_END;
}

/* glibc has no rule for the middle of clone(), which has no frame and returns twice. */
static enum step step_out_of_leaf(struct stack_walker *walker, struct frame_state *frame,
                                  const struct code_place *place)
{
    enum { RESULT_REGISTER = 0, SYSCALL_SIZE = 2 };
    struct bytes before = binary_code(place->table->binary, place->address - SYSCALL_SIZE);
    if (before.size >= SYSCALL_SIZE && memcmp(before.data, "\x0f\x05", SYSCALL_SIZE) == 0 &&
        frame_knows(frame, RESULT_REGISTER) && !frame->registers[RESULT_REGISTER])
        return STEP_END; /* the new thread */
    uint64_t caller;
    if (!frame_read(frame, frame->registers[REGISTER_SP], &caller) ||
        !could_be_return_address(walker, frame->snapshot, caller))
        return STEP_LOST;
    frame->registers[REGISTER_SP] += WORD;
    frame->registers[REGISTER_PC] = caller;
    return STEP_CALLER;
}

static enum step step_out(struct stack_walker *walker, struct frame_state *frame,
                          const struct code_place *place, bool is_calling)
{
    const struct unwind_rule *rule =
        place->table ? rule_table_find(place->table, place->address) : NULL;
    if (rule ? rule->is_outermost : is_entry_code(place))
        return STEP_END;
    /* Only frame pointers lead from Go's system stack back to the goroutine's. */
    bool is_go = place->table && place->table->is_go && (!rule || rule->is_from_debug_frame) &&
                 frame_knows(frame, REGISTER_FP);
    if (rule && !(is_go && is_calling))
        return step_by_rule(walker, frame, place, rule);
    enum step leaf =
        place->table && !is_go && !is_calling ? step_out_of_leaf(walker, frame, place) : STEP_LOST;
    if (leaf != STEP_LOST)
        return leaf;
    if (is_go && !frame->registers[REGISTER_FP])
        return STEP_END;
    bool is_plausible = is_go || frame->registers[REGISTER_FP] >= frame->registers[REGISTER_SP];
    return is_plausible && follow_frame_pointer(frame) ? STEP_CALLER : STEP_LOST;
}

bool walk_stack(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                unwound_frames *frames)
{
    struct frame_state frame = {snapshot, .unknown = snapshot->unknown_registers};
    memcpy(frame.registers, snapshot->registers, sizeof frame.registers);
    frames->count = 0;
    enum step step = STEP_INTERRUPTED;
    while (step != STEP_END && step != STEP_LOST && frames->count < MAX_FRAMES) {
        bool is_calling = step == STEP_CALLER;
        uint64_t address = frame.registers[REGISTER_PC];
        struct code_place place = place_of(walker, snapshot, address - is_calling);
        if (place.is_code || !frames->count)
            array_push(frames,
                       (struct unwound_frame){address, is_calling ? ROLE_RETURN : ROLE_INSTRUCTION,
                                              frame.registers[REGISTER_SP]});
        step = place.is_code ? step_out(walker, &frame, &place, is_calling) : STEP_LOST;
    }
    return step == STEP_END;
}
