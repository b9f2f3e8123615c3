/* An order for a program's functions that keeps code that runs together in the same pages. */
#pragma once

#include "compat/routines/routines.h"

/*
 * Every function once. Callers and callees are chained along the busiest arcs first, as Pettis and
 * Hansen describe; the busiest chain leads, and what never ran comes last, in its present order.
 */
void routines_in_link_order(const struct routine_graph *graph, id_array *ids);
