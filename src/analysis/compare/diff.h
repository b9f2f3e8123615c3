/*
 * What changed between two sets of runs, whether it is more than noise, and where it comes from.
 * docs/regressions.md explains the method.
 *
 * The slice is of a profile whose samples are marked with their runs (analysis/compare/runs.h), the
 * old runs first. run/runs.h loads one.
 */
#pragma once

#include "analysis/compare/causes.h"

/* A zeroed one is empty. */
struct diff {
    struct run_table table;
    size_t old_runs, new_runs;
    enum noise noise;
    bool is_exact; /* counts, not samples or times; runs may still differ */
    struct change total;
    ARRAY(struct change) rows; /* the largest change first */
    struct net net;
    struct paired_graph graph; /* totals and calls */
    struct moves moves;
    cause_array causes;
};

/* Needs diff_deinit() even after an error. */
MUST_USE struct error *diff_init(struct diff *diff, const struct slice *slice, size_t old_runs,
                                 size_t new_runs);
void diff_deinit(struct diff *diff);

enum verdict { VERDICT_PASS, VERDICT_REGRESSION, VERDICT_INCONCLUSIVE };

struct gate {
    enum verdict verdict;
    double allowed, limit;       /* growth, as a fraction of the old total and as a value */
    const struct change *growth; /* of a regression: the net change, or else the total */
    double ruled_out;            /* the net growth is no more than this */
    double runs_needed;          /* a side, when inconclusive; 0 if no number would do */
};

/* `allowed` is a fraction of the old total. */
struct gate diff_judge(const struct diff *diff, double allowed);
/* Whether this is a significant growth of over the limit. */
bool change_exceeds(const struct change *change, double limit);
