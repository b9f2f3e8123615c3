/*
 * The dumps in a gperftools CPU profile. There are several if the program forked: the child writes
 * all that it inherited through the descriptor that it shares with its parent.
 */
#pragma once

#include "formats/format.h"

/* Byte offsets in the file. */
struct byte_range {
    size_t start, end;
};

struct cpu_dump {
    struct byte_range shared;  /* records that were on disk before a fork */
    struct byte_range records; /* whole ones, without the trailer */
    struct byte_range ending;  /* the memory map, or Java's names; {0} if the records are cut */
};

typedef ARRAY(struct cpu_dump) cpu_dump_array;

/*
 * Lists the dumps that count, from `in`, which is just after the first header. One that only
 * repeats part of another is left out. The error says how the last one is cut; the list is filled
 * anyway.
 */
MUST_USE struct error *cpu_dumps_find(const struct input *input, struct cursor in,
                                      cpu_dump_array *dumps);
