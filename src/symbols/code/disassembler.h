/*
 * Decodes a binary's machine code through Capstone, which is loaded on first use:
 *
 *     disassembler_seek(decoder, extent->start, extent->end);
 *     for (struct instruction next; disassembler_next(decoder, &next);)
 *         use(&next);
 */
#pragma once

#include "symbols/binary/binary.h"

struct instruction {
    uint64_t address;
    uint32_t size;
    const char *text; /* as "mov    %rdi,%rcx"; data and unknown codes are ".byte" or ".word" */
    bool is_call;     /* direct or not */
    bool has_target;  /* it is a direct call or jump */
    uint64_t target;
    uint64_t operand_address; /* x86-64: what a %rip-relative operand points to; else 0 */
};

struct disassembler;

/* Fails without Capstone, or for code that it cannot decode. `binary` must outlive it. */
MUST_USE struct error *disassembler_create(const struct binary *binary,
                                           struct disassembler **decoder);
/* For AUTO(). */
void disassembler_release(struct disassembler **decoder);

/* Chooses the link-time range to decode. It is cut to the code that the file holds. */
void disassembler_seek(struct disassembler *decoder, uint64_t start, uint64_t end);
/* False at the end of the range. The text is valid until the next call. */
bool disassembler_next(struct disassembler *decoder, struct instruction *instruction);
