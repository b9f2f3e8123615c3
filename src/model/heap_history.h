/* What is known of a heap's run as a whole, beside what each stack held. */
#pragma once

#include "base/containers/array.h"

#define PEAK_METRIC "peak_space"

/* A zeroed one knows nothing. Times are nanoseconds from the start of the run. */
struct heap_history {
    uint64_t runs;          /* that these two are sums over */
    uint64_t peak_variance; /* of the peak, from sampling */
    uint64_t peak_rss;      /* in bytes, of the largest process; 0 if unknown */

    /* Only for one run: the most that was in use during each step. */
    u64_array levels;
    uint64_t step, peak_time;
};

void heap_history_deinit(struct heap_history *history);
void heap_history_copy(struct heap_history *into, const struct heap_history *from);
/* For the sum of two profiles. */
void heap_history_add(struct heap_history *into, const struct heap_history *from);
