/*
 * The call graph as the gprof family computes it, rounding included. A routine is a symbol that
 * runs to the next one, a source line, or a whole cycle. The steps, in order:
 *
 *   1. for each module, push its symbols to `routines` and call routines_settle();
 *   2. put routines on selection lists with routine_select();
 *   3. add ticks (routines_add_histogram(), or to `ticks` and `total_ticks`) and calls;
 *   4. routines_analyze(), after which routine_orders.h and compat/routines/tables.h can be used.
 *
 * Ties are broken by comparing doubles exactly, so the order of every sum is part of the result.
 */
#pragma once

#include "base/containers/groups.h"
#include "model/histogram.h"

/* Each list comes as a pair: what to include, and in the next bit what to leave out. */
enum selection {
    SELECT_FLAT = 1 << 0,   /* whose samples count */
    SELECT_GRAPH = 1 << 2,  /* who gets an entry in the call graph */
    SELECT_TIME = 1 << 4,   /* whose time is passed to callers */
    SELECT_SOURCE = 1 << 6, /* who is annotated */
    SELECT_COUNTS = 1 << 8, /* whose execution counts are listed */
};

#define EXCLUDED(selection) ((unsigned)(selection) << 1)

struct routine {
    const char *name; /* borrowed and not demangled; NULL for a cycle */
    const char *file; /* borrowed; NULL if unknown */
    uint64_t start, end;
    uint32_t line;
    uint32_t module;
    uint8_t rank; /* of several symbols at one address the lowest stays, then the first */
    bool is_static;
    bool is_function;    /* rather than a label or a line */
    bool is_line;        /* a part of a function, with no entry in the call graph */
    bool had_underscore; /* its name did begin with one, which counts in ties */
    bool has_no_rows;    /* numbered, and named as a caller, but in no table of its own */
    uint16_t lists;
    double ticks;

    /* The results of routines_analyze(). */
    bool shown;      /* in the call graph */
    uint32_t unit;   /* its cycle, or else itself */
    uint32_t number; /* its position in the call graph, from 1 */
    uint64_t calls, self_calls;
    double child_ticks;
    double fraction;                /* of its time that the call graph counts */
    double graph_self, graph_child; /* ticks, as the call graph shows them */
};

struct routine_call {
    uint32_t from, to;
    uint64_t count;
    double self, child; /* the callee's ticks that are charged to this arc */
};

/* Where the tools differ. Zeros are GNU's choices. */
struct routine_policy {
    bool hides_descendants; /* what is reached only through hidden routines is hidden too */
    /* A routine on the time exclusion list keeps its fraction if all its callers are on it. */
    bool excludes_time_once;
    bool skips_numbering; /* only a flat profile without labels will be written */
};

/* A zeroed graph is empty. */
struct routine_graph {
    ARRAY(struct routine) routines; /* by module and address, then the cycles by number */
    u64_array starts;               /* of the symbols, packed for searching */
    ARRAY(struct routine_call) calls;
    unsigned lists_in_use;
    uint32_t rate;      /* if not 0, histograms of another rate are converted to this one */
    double total_ticks; /* for the flat profile */

    /* The results of routines_analyze(). */
    size_t symbol_count;            /* the routines that are not cycles */
    struct groups callers, callees; /* ids of `calls`, in order of first appearance */
    struct groups members;          /* by cycle number - 1, in the order the search met them */
    uint32_t *by_number;            /* all routines, in the call graph's order */
    uint32_t *units;                /* each symbol's `unit` again, packed to stay in cache */
    double graph_ticks;
};

/* The symbols of one module. */
struct routine_range {
    uint32_t first, count;
};

void routine_graph_deinit(struct routine_graph *graph);

/*
 * Sorts the routines pushed since the last call, keeps one per address, and ends each at the next
 * one and the last at `end`.
 */
struct routine_range routines_settle(struct routine_graph *graph, uint64_t end);
/* NO_ID if no routine of the range covers the address. */
uint32_t routine_at(const struct routine_graph *graph, struct routine_range range,
                    uint64_t address);

/* `lists` holds selections, plain or EXCLUDED(). */
void routine_select(struct routine_graph *graph, uint32_t routine, unsigned lists);
/* Whether it is included, or nothing is and it is not excluded. */
bool routine_passes(const struct routine_graph *graph, const struct routine *routine,
                    enum selection selection);

/* The width of a bin in 2-byte units. */
double bin_halfwords(const struct histogram *histogram);
/*
 * Splits bins by length. Ticks outside every routine still count in the total. Returns how many
 * routines start in the histogram's range, which bounds the work beyond one step per bin.
 */
size_t routines_add_histogram(struct routine_graph *graph, struct routine_range range,
                              const struct histogram *histogram);

/* Repeated pairs add up. A count of 0 is an arc that was only found in the code. */
static inline void routines_add_call(struct routine_graph *graph, uint32_t from, uint32_t to,
                                     uint64_t count)
{
    array_push(&graph->calls, (struct routine_call){from, to, count});
}

/* Finds cycles, passes time to callers and numbers the entries. Call it once. */
void routines_analyze(struct routine_graph *graph, const struct routine_policy *policy);

/*
 * Prefetching saves a quarter of the time on a large graph. The compiler drops a call to a function
 * that does nothing else, unless it is inlined.
 */
#define PREFETCHER static inline __attribute__((always_inline))

PREFETCHER void prefetch_routine(const struct routine_graph *graph, uint32_t id)
{
    const struct routine *routine = &graph->routines.items[id];
    __builtin_prefetch(routine);
    __builtin_prefetch(&routine->unit);
    __builtin_prefetch(&routine->graph_child);
}

/* From 1; 0 for a routine that neither is a cycle nor belongs to one. */
static inline uint32_t routine_cycle_number(const struct routine_graph *graph, uint32_t routine)
{
    uint32_t unit = graph->routines.items[routine].unit;
    return unit < graph->symbol_count ? 0 : unit - (uint32_t)graph->symbol_count + 1;
}

/* Whether it is recursion: a self arc, or one between the members of a cycle. */
static inline bool call_is_inner(const struct routine_graph *graph, const struct routine_call *call)
{
    return graph->units[call->from] == graph->units[call->to];
}
