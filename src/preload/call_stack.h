/* The calling thread's stack, without the sampler's own frames. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks a function that counts what it forwards, so that the same memory is not counted again. */
#define COUNTING __attribute__((section("counting")))

enum { USUAL_FRAMES = 128 };

struct call_stack {
    uint64_t *frames; /* return addresses, innermost first */
    size_t count, capacity;
    bool is_cut;
    bool is_nested; /* in another COUNTING function; the frames are then incomplete */
    uint64_t usual[USUAL_FRAMES];
};

/* `meet` is told of each instruction that no thread's stack may have had before. */
typedef void code_meeter(uintptr_t address);
void call_stack_take(struct call_stack *stack, code_meeter *meet);
void call_stack_deinit(struct call_stack *stack);

/* Around dlclose(): what was learnt of addresses no longer holds. */
void call_stack_suspend_cache(void);
void call_stack_resume_cache(void);
