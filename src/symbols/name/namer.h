/*
 * Turns one module's symbols and DWARF into the profile's functions. The symbol table names the
 * function that holds the code, and DWARF those inlined into it; one source function must come out
 * as one function by either way.
 */
#pragma once

#include "symbols/dwarf/dwarf.h"
#include "symbols/find/bindings.h"

struct namer {
    struct profile *profile;
    const struct function_table *table;
    const char *module;
    bool has_clones; /* false for Go, where `main.cold` is a name like any other */

    uint32_t *function_of_extent;
    struct map paths, names, demangled; /* from a string's address to a string id of the profile */
    struct map host_of_source;          /* by DWARF's name and file */
    struct map symbols;                 /* by name, and by name and file; filled on demand */
};

void namer_init(struct namer *namer, struct profile *profile, uint32_t module,
                const struct binding *binding);
void namer_deinit(struct namer *namer);

/* A source path as the profile's string, without "." and "..". NULL for NULL. */
const char *namer_path(struct namer *namer, const char *path);
/* The function that holds an address. `source` is DWARF's outermost frame there, or zeros. */
uint32_t namer_host(struct namer *namer, uint64_t address, const struct source_frame *source);
/* An inlined function. Name all hosts first, so that it can be joined with its out-of-line copy. */
uint32_t namer_inlined(struct namer *namer, const struct source_frame *source);
