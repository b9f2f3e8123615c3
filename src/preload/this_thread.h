/* What the sampler keeps for each thread. */
#pragma once

#include <stdbool.h>

#include "preload/system.h"

struct sampled_thread {
    size_t bytes_left;
    uint64_t random; /* 0 until the first draw */
    uint64_t stacks_sent;
    uint32_t id;
    bool is_busy; /* in the sampler, whose own allocations do not count */
};

extern HIDDEN THREAD_LOCAL struct sampled_thread this_thread;
