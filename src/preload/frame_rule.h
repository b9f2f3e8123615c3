/* How to get from a frame of x86-64 code to its caller's, in the usual, simple cases. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__) && defined(__LP64__)
#define HAS_FRAME_RULES
#endif

enum frame_kind {
    FRAME_UNUSUAL, /* a signal's, or one that needs other registers or an expression */
    FRAME_LAST,    /* the outermost, or in code without unwind tables */
    FRAME_FROM_SP,
    FRAME_FROM_BP,
};

/* Distances are in words. The return address is just below the caller's stack pointer. */
struct frame_rule {
    uint32_t kind : 2;
    uint32_t saved_bp : 8; /* below the caller's stack pointer; 0 if it is still in the register */
    uint32_t size : 20;    /* from the register up to the caller's stack pointer */
};

/* Reads .eh_frame, for the instruction at `address`. */
struct frame_rule frame_rule_at(uintptr_t address);
