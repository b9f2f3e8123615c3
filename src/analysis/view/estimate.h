/*
 * Stacks invented from arcs, for the reports and filters that cannot do without them.
 *
 * Each self cost is carried up to the roots, dividing among callers as the cost of their calls
 * does. Self costs stay exact and every call in a stack really happened, but a whole stack need not
 * have. The result is bounded: a share too thin to see goes whole to the heaviest caller that still
 * lacks some of its cost, which keeps totals right, and in a graph too deep for the budget, stacks
 * stop short of their roots.
 */
#pragma once

#include "model/calls.h"

/* False if some stack stops short. */
bool estimate_stacks(const struct profile *profile, const struct calls *calls, uint32_t metric,
                     struct samples *stacks);
