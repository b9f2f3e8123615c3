/*
 * A profile's arcs as calls between functions, with what each cost.
 *
 * Callgrind records that cost. The gmon family does not, so a function's time is shared among its
 * callers by their number of calls, with each cycle taken as one function. That is an estimate, and
 * a bad one when calls differ in cost.
 */
#pragma once

#include "model/components.h"
#include "model/profile.h"

struct calls {
    /* By arc. Inlined code counts as its host here. A caller can be NO_ID. */
    uint32_t *callers, *callees;
    double *costs; /* estimated ones are 0 within a cycle */

    /* Arcs by function id. */
    struct groups out, in;
    struct components cycles;
    bool keep_clones;
};

void calls_init(struct calls *calls, const struct profile *profile, uint32_t metric,
                bool keep_clones);
void calls_deinit(struct calls *calls);

/* The function that a location counts toward. */
uint32_t calls_function_at(const struct calls *calls, const struct profile *profile,
                           uint32_t location);

static inline bool calls_within_cycle(const struct calls *calls, uint32_t arc)
{
    return calls->callers[arc] != NO_ID &&
           calls->cycles.of_node[calls->callers[arc]] == calls->cycles.of_node[calls->callees[arc]];
}

/* Gives counted calls their estimated costs, so that they can be subtracted or saved. */
void estimate_call_costs(struct profile *profile);
