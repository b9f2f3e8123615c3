/* The many ways to spell one perf event: cycles:Pu, cpu-cycles, cpu_core/cycles,period=1000/P. */
#pragma once

#include "base/text.h"

/* Where one metric is the sum of several events, this label says which a sample came from. */
#define EVENT_LABEL "event"

/* What an event counts in. */
enum {
    SCOPE_USER = 1,
    SCOPE_KERNEL = 2,
    SCOPE_HYPERVISOR = 4,
    SCOPE_LEVELS = 7,
    SCOPE_HOST = 8,
    SCOPE_GUEST = 16,
    SCOPE_MACHINES = 24,
};

struct event_spelling {
    char *metric;      /* the same for every spelling; "cpu" for the clocks */
    struct text cores; /* the kind of core that alone counts it, such as "cpu_atom"; or empty */
    unsigned scope;
};

struct event_spelling event_spelling_read(struct text event);
void event_spelling_deinit(struct event_spelling *spelling);
