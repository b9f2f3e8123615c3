/* What the heap formats of tcmalloc, jemalloc and Go share: four numbers a record, and sampling. */
#pragma once

#include "formats/format.h"
#include "formats/memory_map.h"

/* The metrics of a heap profile, in the order of the files' columns. */
enum heap_column { INUSE_OBJECTS, INUSE_SPACE, ALLOC_OBJECTS, ALLOC_SPACE, HEAP_COLUMNS };

enum heap_sampling {
    SAMPLING_NONE,
    SAMPLING_V1,      /* one sample every `period` bytes */
    SAMPLING_POISSON, /* samples at random, `period` bytes apart on average */
};

/* Adds the four metrics. `period` is 0 for an exact profile. */
void heap_begin(struct profile *profile, double period);
/* Removes the allocation metrics, for a file that only fills their columns with something else. */
void heap_keep_only_inuse(struct profile *profile);

/* Takes "OBJECTS: BYTES [OBJECTS: BYTES]". */
bool heap_take_counts(struct text *text, double counts[HEAP_COLUMNS]);
/* Scales one record up to what it stands for. This must happen before records are added. */
void heap_unsample(double counts[HEAP_COLUMNS], enum heap_sampling sampling, double period);

/* Moves to the header, past blank lines, comments and "%" lines. False if there is none. */
bool heap_find_header(struct lines *lines);
/*
 * Reads the map at the end of the file and sets `records` to the lines before it. Returns whether
 * there was one; a file without is probably cut.
 */
bool heap_read_map(const struct input *input, struct memory_map *map, struct lines *records);
