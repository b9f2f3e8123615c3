/*
 * Two profiles in one, for pictures that show both. Subtracting would cancel the stacks that they
 * share, so the earlier side's samples are negated and kept apart by a label, as Go's pprof does
 * for -diff_base. In any sum, the values then give the change and their sizes give both sides.
 */
#pragma once

#include "analysis/compare/runs.h"

/*
 * `difference` is `after` less `before`, and has the metrics to keep. `*both` has stacks,
 * estimated if need be, and its first modules are those of `after`. Release it even after an error.
 */
MUST_USE struct error *profile_of_sides(const struct profile *before, const struct profile *after,
                                        const struct profile *difference, uint32_t metric,
                                        struct profile **both);
/*
 * The samples of a slice of arcs, not filtered, as a profile of stacks that can be marked as a run.
 * Its arcs keep the slice's Graph: one for each edge, and one from nowhere for each node's total.
 */
NEVER_NULL struct profile *profile_of_stacks(const struct slice *slice);
/* The sum of a table's runs, each times its factor. Those with a negative one are the base. */
NEVER_NULL struct profile *profile_of_runs(const struct run_table *table,
                                           const double *factor_of_run);
/*
 * The last of a table's runs against the first. Unless there are over `max_events`, every run's
 * values of the slice's metric are there too, as events whose time is the run's number.
 */
NEVER_NULL struct profile *profile_of_series(const struct run_table *table, size_t max_events);
