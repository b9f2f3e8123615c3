/*
 * Machine code with its costs. A body is one run of code in a program: a function, or a clone or
 * cold part of one, together with whatever was inlined into it.
 */
#pragma once

#include "analysis/code/site_costs.h"
#include "symbols/code/disassembler.h"
#include "symbols/find/bindings.h"

struct costed_instruction {
    struct instruction instruction;
    struct site_cost cost;
    const char *target_name; /* "name" or "name+0x1c" for a target outside the body; or NULL */
    /* Where it was written; for inlined code, in the inlined function. NULL and 0 if unknown. */
    const char *file;
    uint32_t line;
    const char *inlined_function; /* the innermost, demangled; NULL for the body's own code */
    const char *host_file;        /* where that is in the body's own source */
    uint32_t host_line;
    uint32_t first_inlined, inlined_count; /* in `inlined_places`, innermost first */
};

/* Where an instruction is in one of the functions that were inlined around it. */
struct inlined_place {
    const char *symbol, *file; /* NULL if unknown */
    uint32_t line;
};

struct code_body {
    uint32_t module;
    uint32_t function; /* the one that holds the code, which may be a clone */
    uint64_t start, end;
    struct site_cost cost;
    call_sum calls;                                /* to it; 0 unless the profile counts calls */
    ARRAY(struct costed_instruction) instructions; /* after code_costs_disassemble() */
};

struct code_costs {
    const struct slice *slice;
    const struct bindings *bindings;
    ARRAY(struct code_body) list;
    id_array order; /* those with a cost, hottest first */
    /* A module with wanted code whose file was not found, or NO_ID. */
    uint32_t missing_module;

    uint32_t *of_location;
    uint64_t *address_of_location;
    ARRAY(struct inlined_place) inlined_places;
    struct string_pool strings;
};

/*
 * Finds the bodies that hold code of the `wanted` functions, inlined or not. It is indexed by
 * view_function(); NULL wants all.
 */
void code_costs_init(struct code_costs *code, const struct slice *slice, struct bindings *bindings,
                     const struct symbol_options *options, const bool *wanted);
void code_costs_deinit(struct code_costs *code);

/* Rearranges `order`. */
void code_costs_sort(struct code_costs *code, enum sort_order order);
/*
 * Fills in the instructions of the `chosen` items of the list, and frees those of all others. Each
 * call reads the whole profile, so choose many at once.
 */
MUST_USE struct error *code_costs_disassemble(struct code_costs *code, struct ids chosen);
/* The position of a location's instruction in its body, which has been disassembled. */
uint32_t code_instruction_at(const struct code_costs *code, uint32_t location);
