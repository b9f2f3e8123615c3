/*
 * The compiler's unwinder reads the unwind tables anew for every frame, at some 200 ns each. On
 * x86-64 the outcome is kept for each return address, which leaves a few loads a frame.
 */
#include "preload/call_stack.h"

#include <string.h>
#include <unwind.h>

#include "preload/events.h"
#include "preload/frame_rule.h"
#include "preload/system.h"

/* The linker's. */
extern HIDDEN const char __ehdr_start[], _end[], __start_counting[], __stop_counting[];

enum { DEEP_SIZE = MOST_FRAMES * sizeof(uint64_t) };

/* Threads may have small stacks, so room for a deep one is borrowed. */
static uint64_t *_Atomic spare_frames;
static atomic_int unloading;

static bool make_room(struct call_stack *stack)
{
    if (stack->frames != stack->usual)
        return false;
    uint64_t *deep = atomic_exchange(&spare_frames, NULL);
    if (!deep && !(deep = map_pages(DEEP_SIZE, -1)))
        return false;
    stack->frames = memcpy(deep, stack->usual, sizeof stack->usual);
    stack->capacity = MOST_FRAMES;
    return true;
}

void call_stack_deinit(struct call_stack *stack)
{
    uint64_t *extra =
        stack->frames == stack->usual ? NULL : atomic_exchange(&spare_frames, stack->frames);
    if (extra)
        unmap_pages(extra, DEEP_SIZE);
}

static bool is_within(uintptr_t address, const char *start, const char *end)
{
    return address - (uintptr_t)start < (uintptr_t)end - (uintptr_t)start;
}

/* `*counting` is how many COUNTING functions were met. False if the walk is to stop. */
static inline bool add_frame(struct call_stack *stack, uintptr_t address, int *counting)
{
    if (is_within(address, __ehdr_start, _end)) {
        *counting += is_within(address, __start_counting, __stop_counting);
        stack->is_nested = *counting > 1;
        return !stack->is_nested;
    }
    if (stack->count == stack->capacity && !make_room(stack)) {
        stack->is_cut = true;
        return false;
    }
    stack->frames[stack->count++] = address;
    return true;
}

struct slow_walk {
    struct call_stack *stack;
    int counting;
};

static _Unwind_Reason_Code add_unwound_frame(struct _Unwind_Context *context, void *opaque)
{
    struct slow_walk *walk = opaque;
#ifdef __arm__
    uintptr_t address = _Unwind_GetIP(context);
#else
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    address += was_interrupted != 0; /* so that it reads as a return address too */
#endif
    return address && add_frame(walk->stack, address, &walk->counting) ? _URC_NO_REASON
                                                                       : _URC_END_OF_STACK;
}

#ifdef HAS_FRAME_RULES

/* An entry is one word, so that threads need no lock: the rule, and what the slot does not say. */
enum { CACHE_BITS = 16, RULE_BITS = 31 };
static _Atomic uint64_t rule_cache[1 << CACHE_BITS];

static inline struct frame_rule cached_rule(uintptr_t address, code_meeter *meet)
{
    uint64_t tag = (uint64_t)(address >> CACHE_BITS) << 1 | 1;
    _Atomic uint64_t *entry = &rule_cache[(address ^ tag * 0x9e37) % (1 << CACHE_BITS)];
    uint64_t known = atomic_load_explicit(entry, memory_order_relaxed);
    union {
        uint32_t bits;
        struct frame_rule rule;
    } packed = {(uint32_t)known};
    if (LIKELY(known >> RULE_BITS == tag))
        return packed.rule;
    meet(address - 1);
    packed.rule = frame_rule_at(address - 1);
    atomic_store_explicit(entry, tag << RULE_BITS | packed.bits % (1U << RULE_BITS),
                          memory_order_relaxed);
    return packed.rule;
}

/* False if it met a frame that only the compiler's unwinder can pass. */
__attribute__((noinline)) static bool walk_quickly(struct call_stack *stack, code_meeter *meet)
{
    /* Asking for it gives this function a frame pointer. */
    const uintptr_t *own_frame = __builtin_frame_address(0);
    const uintptr_t *sp = own_frame + 2;
    uintptr_t bp = own_frame[0];
    int counting = 0;
    for (uintptr_t address = sp[-1]; address && add_frame(stack, address, &counting);
         address = sp[-1]) {
        struct frame_rule rule = cached_rule(address, meet);
        if (rule.kind < FRAME_FROM_SP)
            return rule.kind == FRAME_LAST;
        sp = (rule.kind == FRAME_FROM_SP ? sp : (const uintptr_t *)pointer_to(bp)) + rule.size;
        if (rule.saved_bp)
            bp = *(sp - rule.saved_bp);
    }
    return true;
}

static void clear_cache(void)
{
    for (size_t i = 0; i < sizeof rule_cache / sizeof *rule_cache; i++)
        if (atomic_load_explicit(&rule_cache[i], memory_order_relaxed))
            atomic_store_explicit(&rule_cache[i], 0, memory_order_relaxed);
}

#else

static bool walk_quickly(struct call_stack *stack, code_meeter *meet)
{
    (void)stack;
    (void)meet;
    return false;
}

static void clear_cache(void)
{
}

#endif

void call_stack_take(struct call_stack *stack, code_meeter *meet)
{
    stack->frames = stack->usual;
    stack->count = 0;
    stack->capacity = USUAL_FRAMES;
    stack->is_cut = stack->is_nested = false;
    if (!unloading && walk_quickly(stack, meet))
        return;
    stack->count = 0;
    _Unwind_Backtrace(add_unwound_frame, &(struct slow_walk){stack});
    for (size_t i = 0; i < stack->count; i++)
        meet((uintptr_t)stack->frames[i] - 1);
}

void call_stack_suspend_cache(void)
{
    unloading++;
}

void call_stack_resume_cache(void)
{
    clear_cache();
    unloading--;
}
