/*
 * Where a run changes what it does. Every step starts as a phase of its own. The most alike
 * neighbours are joined until each pair differs, in the rate of some function with its callees, by
 * much and by more than sampling explains.
 */
#pragma once

#include "analysis/time/series.h"

enum { MOST_PHASES = 12 };

/* Fills `edges` with the first step of each phase, and then the number of steps. */
void find_phase_edges(const struct time_series *series, const struct time_grid *grid,
                      id_array *edges);
