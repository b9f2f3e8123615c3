/* The part of a Graph that comes from arcs. */
#pragma once

#include "analysis/graph/graph_builder.h"

/* Adds call counts and cycles, and the cost of calls if the slice has no stacks to give it. */
void builder_add_arcs(struct graph_builder *builder);
