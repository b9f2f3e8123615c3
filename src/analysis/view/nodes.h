/* Granularity: which frames of a view count as the same row. */
#pragma once

#include "analysis/view/view.h"

/* Fills `nodes` and `node_of_frame`. */
void assign_nodes(struct view *view);
