/*
 * The code that heaptrack's stacks pass through. A raw file has run-time addresses and the modules
 * that were loaded; an interpreted one has a table of addresses with their names.
 */
#pragma once

#include "formats/format.h"
#include "formats/mapping.h"

/* Zero it and set the first three fields to begin. */
struct heaptrack_places {
    struct profile *profile;
    bool has_lengths;       /* before its strings */
    enum address_role role; /* of its addresses */

    string_array strings;
    id_array locations; /* of the named addresses */
    ARRAY(struct frame) frames;
    bool has_main;

    bool is_raw;
    const char *program;
    ARRAY(struct mapping) mappings;
    size_t sorted_count;
};

void heaptrack_places_deinit(struct heaptrack_places *places);

/* Reads what follows the letter of an `s`, `i`, `x` or `m` line. False if that is malformed. */
bool heaptrack_places_read(struct heaptrack_places *places, char letter, struct text fields);
/* The location that a `t` line means by `number`; NO_ID if there is none. */
uint32_t heaptrack_locate(struct heaptrack_places *places, uint64_t number);
