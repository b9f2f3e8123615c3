/* Symbols from a text file, which name code by the addresses where it ran. */
#pragma once

#include "base/buffer.h"
#include "base/lines.h"
#include "model/profile.h"

struct listed_symbol {
    uint64_t address, size;
    struct text name;
    struct text module; /* of the kernel; empty for its own */
};

/* Zero it and set `warnings` to begin. */
struct symbol_list {
    struct warnings *warnings;
    struct buffer contents;
    ARRAY(struct listed_symbol) symbols;
};

void symbol_list_deinit(struct symbol_list *list);
/* Reads the file if nothing has been read yet. Takes over `path`. */
void symbol_list_try(struct symbol_list *list, char *path);
struct lines symbol_list_lines(const struct symbol_list *list);

/* Names an unnamed location by a symbol. */
void symbol_list_name(struct profile *profile, uint32_t location,
                      const struct listed_symbol *symbol);
bool has_unnamed(const struct profile *profile, struct ids locations);
