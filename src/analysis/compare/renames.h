/* Pairs nodes that only the old side has with those that took their place. */
#pragma once

#include "analysis/compare/paired_graph.h"

/* By node, its new name's node, or else itself. The caller frees it. `speed` is struct net's. */
NEVER_NULL uint32_t *find_renames(const struct paired_graph *graph, double speed);
