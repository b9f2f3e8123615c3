/* A histogram of program counters, as the gmon family records it, with its own bin geometry. */
#pragma once

#include "base/containers/array.h"
#include "base/cursor.h"

struct bin {
    uint32_t index;
    bool is_full; /* a file that went into it had the largest count there is room for */
    uint64_t ticks;
};

struct histogram {
    uint32_t module;
    uint64_t low, high; /* link-time addresses; `high` is exclusive */
    uint32_t bin_count;
    uint32_t rate; /* ticks per `dimension`; 0 if unknown */
    char dimension[16];
    char dimension_letter;
    /* glibc's fixed-point bins per 65536 halfwords; 0 if the bins divide the range evenly. */
    uint32_t scale;
    ARRAY(struct bin) bins; /* only those with ticks, by index */
};

/* Reads `histogram->bin_count` 16-bit bins, or fails the cursor. */
void histogram_read_bins(struct histogram *histogram, struct cursor *in);
/* Sets `is_full`, once all the records of one file have been added. */
void histogram_mark_full_bins(struct histogram *histogram);

/* The first address of a bin; `index` may be `bin_count`. */
uint64_t histogram_bin_start(const struct histogram *histogram, uint32_t index);
uint64_t histogram_ticks(const struct histogram *histogram);

/* Whether the two cover the same module and range in the same way, so that they can be added. */
bool histogram_same_shape(const struct histogram *a, const struct histogram *b);
void histogram_add(struct histogram *sum, const struct histogram *more);
