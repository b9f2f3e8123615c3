#include "symbols/unwind/walk.h"

#include <gelf.h>

#include "symbols/code/call_sites.h"
#include "symbols/unwind/habits.h"

enum { MAX_FRAMES = 8192 };

static const struct frame_habits *const all_habits[] = {&x86_64_habits, &aarch64_habits};

struct walk {
    struct stack_walker *walker;
    const struct frame_habits *habits;
    unsigned fp, sp, pc; /* the numbers of those registers */
    struct frame_state frame;
    unwound_frames *frames;
};

static bool follow_frame_pointer(struct walk *walk)
{
    struct frame_state *frame = &walk->frame;
    uint64_t record = frame->registers[walk->fp], saved, caller;
    if (!frame_knows(frame, walk->fp) || record % STACK_WORD ||
        !frame_read(frame, record, &saved) || !frame_read(frame, record + STACK_WORD, &caller) ||
        saved == record)
        return false;
    frame->unknown = UINT64_MAX;
    frame_set(frame, walk->fp, saved);
    frame_set(frame, walk->pc, caller);
    frame_set(frame, walk->sp, record + FRAME_RECORD_SIZE);
    if (!walk->habits->record_ends_frame) /* the value remains as a lower bound */
        frame->unknown |= register_bit(walk->sp);
    frame->pc_slot = record + STACK_WORD;
    return true;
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
 * `start` is the function's, or 0 if that is not known.
 */
static void recover_frame_pointer(struct walk *walk, const struct code_place *place,
                                  const struct unwind_rule *rule, uint64_t start)
{
    enum { FARTHEST = 1 << 18 };
    struct frame_state *frame = &walk->frame;
    uint64_t nearest = frame->registers[walk->sp] +
                       (start ? walk->habits->least_frame_size(place, rule, start) : 0);
    uint64_t stored;
    for (uint64_t record = nearest;
         record - nearest < FARTHEST && frame_read(frame, record + STACK_WORD, &stored);
         record += STACK_WORD) {
        uint64_t address = walk->habits->plain_address(frame->snapshot, stored);
        if (!could_be_return_address(walk->walker, frame->snapshot, address))
            continue;
        struct code_place caller = place_of(walk->walker, frame->snapshot, address - 1);
        if (record != nearest && start && calls_another(&caller, place, start))
            continue; /* where the prologue puts it, that would be a tail call */
        frame_set(frame, walk->fp, record);
        return;
    }
}

/* Nor does it tell a link register. The next record is that of the caller, which stays unknown. */
static enum step pass_over_caller(struct walk *walk, const struct code_place *place)
{
    recover_frame_pointer(walk, place, NULL, 0);
    if (!follow_frame_pointer(walk))
        return STEP_LOST;
    array_push(walk->frames, (struct unwound_frame){0, ROLE_RETURN});
    return STEP_CALLER;
}

/* The loader's first instructions have no rule. */
static bool is_entry_code(const struct code_place *place)
{
    enum { ENTRY_CODE_SIZE = 128 };
    GElf_Ehdr header;
    return place->table && gelf_getehdr(place->table->binary->elf, &header) && header.e_entry &&
           place->address - header.e_entry < ENTRY_CODE_SIZE;
}

static enum step step_by_rule(struct walk *walk, const struct code_place *place,
                              const struct unwind_rule *rule)
{
    struct frame_state *frame = &walk->frame;
    if (rule->returns_by_register && !frame_knows(frame, rule->return_column))
        return walk->frames->count == 1 ? pass_over_caller(walk, place) : STEP_LOST;
    if (rule->needs_frame_pointer && !frame_knows(frame, walk->fp))
        recover_frame_pointer(walk, place, rule,
                              rule_table_function_start(place->table, place->address));
    uint64_t below = frame->registers[walk->sp];
    if (!rule_apply(place->table, rule, frame))
        return STEP_LOST;
    if (rule->is_signal_frame)
        return STEP_INTERRUPTED;
    if (place->table->is_go && rule->is_from_debug_frame)
        walk->habits->restore_go_frame_pointer(frame, below);
    if (frame->registers[walk->sp] < below)
        return STEP_LOST;
    return frame->registers[walk->pc] ? STEP_CALLER : STEP_END;
}

static enum step step_out(struct walk *walk, const struct code_place *place, bool is_calling)
{
    struct frame_state *frame = &walk->frame;
    const struct unwind_rule *rule =
        place->table ? rule_table_find(place->table, place->address) : NULL;
    if (rule ? rule->is_outermost : is_entry_code(place))
        return STEP_END;
    /* Only frame pointers lead from Go's system stack back to the goroutine's. */
    bool is_go = place->table && place->table->is_go && (!rule || rule->is_from_debug_frame) &&
                 frame_knows(frame, walk->fp);
    if (rule && !(is_go && is_calling))
        return step_by_rule(walk, place, rule);
    enum step step = place->table && !is_go
                         ? walk->habits->step_without_rule(walk->walker, frame, place, is_calling)
                         : STEP_LOST;
    if (step != STEP_LOST)
        return step;
    if (is_go && !frame->registers[walk->fp])
        return STEP_END;
    bool is_plausible = is_go || frame->registers[walk->fp] >= frame->registers[walk->sp];
    return is_plausible && follow_frame_pointer(walk) ? STEP_CALLER : STEP_LOST;
}

bool walk_stack(struct stack_walker *walker, const struct stack_snapshot *snapshot,
                unwound_frames *frames)
{
    const struct architecture *architecture = snapshot->architecture;
    struct walk walk = {walker,
                        all_habits[0],
                        architecture->frame_pointer,
                        architecture->stack_pointer,
                        architecture->program_counter,
                        {snapshot, .unknown = snapshot->unknown_registers},
                        frames};
    for (size_t i = 0; i < COUNT_OF(all_habits); i++)
        walk.habits = all_habits[i]->architecture == architecture ? all_habits[i] : walk.habits;
    memcpy(walk.frame.registers, snapshot->registers, sizeof walk.frame.registers);
    frames->count = 0;
    enum step step = STEP_INTERRUPTED;
    bool has_main = false; /* what calls it may have no tables, as in musl, and is not missed */
    while (step != STEP_END && step != STEP_LOST && frames->count < MAX_FRAMES) {
        bool is_calling = step == STEP_CALLER;
        uint64_t address = walk.frame.registers[walk.pc];
        address = is_calling ? walk.habits->plain_address(snapshot, address) : address;
        struct code_place place = place_of(walker, snapshot, address - is_calling);
        if (place.is_code || !frames->count)
            array_push(frames,
                       (struct unwound_frame){address, is_calling ? ROLE_RETURN : ROLE_INSTRUCTION,
                                              walk.frame.pc_slot});
        has_main |= place.table && place.address >= place.table->main.start &&
                    place.address < place.table->main.end;
        step = place.is_code ? step_out(&walk, &place, is_calling) : STEP_LOST;
    }
    return step == STEP_END || (step == STEP_LOST && has_main);
}
