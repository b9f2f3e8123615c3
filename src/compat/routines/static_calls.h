/* gprof's -c: calls that are in the code, whether or not they were made. */
#pragma once

#include "compat/routines/routines.h"
#include "symbols/binary/binary.h"

/* Adds an arc with no calls for each direct call from a routine to the start of another. */
MUST_USE struct error *routines_add_static_calls(struct routine_graph *graph,
                                                 struct routine_range range,
                                                 const struct binary *binary);
