/* The orders of the gprof family's tables. Rows that tie on every key stay in address order. */
#pragma once

#include "compat/routines/routines.h"

/* All routines and cycles, for the caller to free. routines_analyze() keeps it as `by_number`. */
NEVER_NULL uint32_t *routines_in_graph_order(const struct routine_graph *graph);

/* These replace the contents of `ids`. Without `unused`, what has no calls or ticks is left out. */
void routines_in_flat_order(const struct routine_graph *graph, bool unused, id_array *ids);
/* By raw name, then the cycles. */
void routines_in_index_order(const struct routine_graph *graph, bool unused, id_array *ids);
void routine_members_in_order(const struct routine_graph *graph, uint32_t cycle, id_array *ids);

/* Calls as an entry lists them: the heaviest are nearest to the routine's own line. */
void routine_callers_in_order(const struct routine_graph *graph, uint32_t routine, id_array *ids);
void routine_callees_in_order(const struct routine_graph *graph, uint32_t routine, id_array *ids);
