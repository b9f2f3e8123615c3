/* What the heap formats of tcmalloc, jemalloc and Go share: four numbers a record, and sampling. */
#pragma once

#include "formats/gperftools/stack_text.h"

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
/* If no record was read, adds the totals of the file's header, which then have no stack. */
void heap_add_bare_totals(struct profile *profile, double totals[HEAP_COLUMNS],
                          enum heap_sampling sampling, double period);

/* The label set `bytes`, with the mean size of a record's objects as they were sampled. */
uint32_t heap_size_label(struct profile *profile, const double counts[HEAP_COLUMNS]);
