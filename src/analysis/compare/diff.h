/*
 * What changed between two sets of runs, and whether it is more than noise. docs/regressions.md
 * explains the method.
 *
 * The slice is of a profile whose samples are marked with their runs (analysis/compare/runs.h), the
 * old runs first. run/runs.h loads one.
 */
#pragma once

#include "analysis/compare/runs.h"

/* Where the intervals come from. */
enum noise {
    NOISE_BETWEEN_RUNS,
    NOISE_SAMPLING, /* one run a side, which understates it */
    NOISE_NONE,     /* one run a side, of exact counts */
    NOISE_UNKNOWN,  /* one run a side, of times without sample counts: the intervals are infinite */
};

struct change {
    uint32_t node;   /* NO_ID for the total */
    double old, new; /* mean self value per run */
    /* `new - old`, less what the machine's changing speed explains. */
    double estimate;
    double low, high; /* they hold for all rows at once with 95% confidence */
    double at_most;   /* an upper bound that holds for this row with 95% confidence */
    double spread;    /* the standard deviation of one run */
    bool significant; /* the interval does not hold 0 */
};

/* A zeroed one is empty. */
struct diff {
    struct run_table table;
    size_t old_runs, new_runs;
    enum noise noise;
    struct change total;
    ARRAY(struct change) rows; /* the largest change first */
};

/* Needs diff_deinit() even after an error. */
MUST_USE struct error *diff_init(struct diff *diff, const struct slice *slice, size_t old_runs,
                                 size_t new_runs);
void diff_deinit(struct diff *diff);

enum verdict { VERDICT_PASS, VERDICT_REGRESSION, VERDICT_INCONCLUSIVE };

struct gate {
    enum verdict verdict;
    double allowed, limit;        /* growth, as a fraction of the old total and as a value */
    const struct change *culprit; /* of a regression: the worst row, or else the total */
    double ruled_out;             /* nothing grew by more than this */
    double runs_needed;           /* a side, when inconclusive; 0 if no number would do */
};

/* `allowed` is a fraction of the old total. */
struct gate diff_judge(const struct diff *diff, double allowed);
/* Whether this change alone makes a regression. */
bool change_exceeds(const struct change *change, double limit);
