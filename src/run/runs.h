/*
 * Loads profiles that must be kept apart, the two sides of a comparison or a series of dumps, into
 * one Profile whose samples are marked with their runs (analysis/compare/runs.h). An operand may be
 * a folder, which stands for the files in it. The result always has stacks: for profiles of arcs
 * they are estimated if the request's slice needs them, and otherwise hold one location.
 */
#pragma once

#include "load/load.h"
#include "run/request.h"

/* A zeroed one is empty. */
struct runs {
    struct loaded loaded; /* for prepare(); in a comparison the bindings are the new side's */
    string_array names;   /* of each run's file; owned */
    double_array times; /* of a series, in seconds from its first dump; empty if they are unknown */
    size_t old_count;   /* in a comparison, how many of the runs are old. They come first. */
};

/* Both need runs_deinit() even after an error. */

/*
 * Each side is named from its own programs, and the old side's functions are then joined to the
 * new side's. --files-from adds to the new side.
 */
MUST_USE struct error *load_comparison(const string_array *old, const string_array *new,
                                       const struct request *request, struct warnings *warnings,
                                       struct runs *runs);
/* At least two dumps, which are put in the order of their sequence numbers. */
MUST_USE struct error *load_series(const string_array *operands, const struct request *request,
                                   struct warnings *warnings, struct runs *runs);
void runs_deinit(struct runs *runs);
