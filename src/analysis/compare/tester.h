/*
 * Tests whether something that two sets of runs measured has changed. docs/regressions.md explains
 * the method.
 */
#pragma once

#include "analysis/compare/runs.h"

/* A difference this small, relative to the values, comes from the order of additions. */
#define ROUNDING 1e-12
/* The chance of calling anything significant by mistake: half for the total, half for all rows. */
#define FALSE_ALARMS 0.05
/* The chance of passing a growth that is over the limit. */
#define FALSE_PASSES 0.05

/* Where the intervals come from. */
enum noise {
    NOISE_BETWEEN_RUNS,
    NOISE_SAMPLING, /* one run a side, which understates it */
    NOISE_NONE,     /* one run a side, of exact counts */
    NOISE_UNKNOWN,  /* one run a side, of times without sample counts: the intervals are infinite */
};

struct change {
    uint32_t node;   /* NO_ID for a sum of rows */
    double old, new; /* mean self value per run */
    /* `new - old`, less what the machine's changing speed explains. */
    double estimate;
    double low, high; /* they hold for all rows at once with 95% confidence */
    double at_most;   /* an upper bound that holds for this row with 95% confidence */
    double spread;    /* the standard deviation of one run */
    bool significant; /* the interval does not hold 0 */
};

/* A difference of means, with its standard errors from the runs' scatter and from sampling. */
struct difference {
    double value;
    double run_error, sampling_error;
};

/* How many of each kind of standard error make a margin. */
struct level {
    double student, normal;
};

struct tester {
    const struct run_table *table;
    size_t old_runs, new_runs;
    enum noise noise;
    struct level for_total, for_rows, for_bound;
    /* Times rise and fall with the machine's speed. The rows believed unchanged show it. */
    bool uses_yardstick;
    struct measurements yardstick;
    bool *set_aside; /* by row: believed changed, so not part of the yardstick */
    struct measurements rest, scaled;
};

/* The table's old runs come first. The yardstick starts as all rows. */
void tester_init(struct tester *tester, const struct run_table *table, size_t old_runs);
void tester_deinit(struct tester *tester);
void tester_set_aside(struct tester *tester, uint32_t row);

/* The level that chance exceeds, on one side, with probability `tail`. */
struct level level_for(const struct tester *tester, double tail);

/* A few runs can agree by luck, so sampling error is the least that is allowed for. */
static inline double margin(struct difference difference, struct level level)
{
    return MAX(level.student * difference.run_error, level.normal * difference.sampling_error);
}

static inline bool stands_out(struct difference difference, struct level level)
{
    return difference.value > margin(difference, level) ||
           difference.value < -margin(difference, level);
}

/* How many margins a difference is wide. */
double clarity_of(struct difference difference, struct level level);

struct difference compare_plainly(const struct tester *tester, struct measurements runs);
/*
 * As it would be had the rest of the yardstick, which is left in `tester->rest`, taken equally long
 * in every run. False if some run has no rest.
 */
bool compare_with_rest(struct tester *tester, struct measurements runs, bool is_in_yardstick,
                       struct difference *difference);
/* The interval always holds `new - old`, and `also`. */
struct change describe_change(const struct tester *tester, struct measurements runs,
                              struct difference difference, struct level level, double also);
