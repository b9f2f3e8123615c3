/*
 * Opens the files that may stand for modules. A profile can name one file in endless ways, and each
 * must not cost another reading, or another copy, of a large symbol table.
 */
#pragma once

#include "symbols/binary/binary.h"

struct candidate_file {
    size_t uses;
    struct binary *spare; /* one that was given back */
};

/* A zeroed one is empty. */
struct candidates {
    struct map of_file;
    ARRAY(struct candidate_file) list;
};

void candidates_deinit(struct candidates *candidates);

/* As try_binary(), but a file that already stands for many modules is refused. */
struct binary *candidates_take(struct candidates *candidates, const char *path,
                               string_array *tried);
/* For a binary that did not serve. */
void candidates_give_back(struct candidates *candidates, struct binary *binary);

/* NULL, with the reason added to `tried`, if the file cannot be opened. */
struct binary *try_binary(const char *path, string_array *tried);
