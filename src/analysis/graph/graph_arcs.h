/* The part of a Graph that comes from arcs. */
#pragma once

#include "analysis/graph/graph_builder.h"

/* Adds call counts and cycles, and the cost of calls if the slice has no stacks to give it. */
void builder_add_arcs(struct graph_builder *builder);

/* A function that goes on in a split-off part of itself has not been called again. */
bool arc_enters_own_clone(const struct slice *slice, uint32_t id);
/* A callgrind file made from stacks has the cost of calls but not their number. */
bool arc_is_counted(const struct slice *slice, const struct arc *arc);
