/*
 * Several runs, or dumps, in one Profile. Each sample carries a label with the number of its run,
 * so the addresses of all runs are named once and one slice gives all of them the same nodes.
 */
#pragma once

#include "analysis/view/slice.h"

#define RUN_LABEL "[run]"

/* Rows times runs. */
enum { MAX_RUN_TABLE_CELLS = 1 << 27 };

/* Labels every sample. Afterwards the profile is good only for merging into another. */
void mark_run(struct profile *profile, size_t run);

/* What the runs measured for one thing: a value per run, and its variance from sampling alone. */
struct measurements {
    double *values, *variances;
};

/* The self cost of each node of a slice in each run. A zeroed table is empty. */
struct run_table {
    const struct slice *slice;
    size_t run_count;
    id_array nodes;        /* by row; only those with a self cost in some run */
    uint32_t *row_of_node; /* NO_ID for the others */
    struct measurements cells;
    struct measurements totals; /* of what the filters keep */
    bool sampled;               /* the values are estimates, not exact counts */

    uint32_t *run_of_labels;
    uint32_t count_metric, size_metric; /* what tells how many samples lie behind a value */
};

/* Needs run_table_deinit() even after an error. */
MUST_USE struct error *run_table_init(struct run_table *table, const struct slice *slice,
                                      size_t run_count);
void run_table_deinit(struct run_table *table);

/* One run as a profile of its own, without labels. */
NEVER_NULL struct profile *copy_run(const struct profile *all, uint32_t run);

void measurements_init(struct measurements *measurements, size_t count);
void measurements_deinit(struct measurements *measurements);
/* Adds `more`; or with a sign of -1, takes out what had been added. */
void measurements_add(struct measurements sum, struct measurements more, double sign, size_t count);

/* Adds the walk's current sample to its run in `sum`. */
void run_table_add(const struct run_table *table, const struct stack_walk *walk,
                   struct measurements sum);

static inline struct measurements measurements_row(struct measurements all, size_t row,
                                                   size_t run_count)
{
    return (struct measurements){all.values + row * run_count, all.variances + row * run_count};
}

static inline struct measurements run_table_row(const struct run_table *table, size_t row)
{
    return measurements_row(table->cells, row, table->run_count);
}

/* The run that a sample of the slice belongs to. */
static inline uint32_t run_of_sample(const struct run_table *table, size_t sample)
{
    return table->run_of_labels[table->slice->samples->rows.items[sample].labels];
}

/* The row that the walk's current sample counts toward. */
static inline uint32_t row_of_walk(const struct run_table *table, const struct stack_walk *walk)
{
    return table->row_of_node[table->slice->nodes->of_frame[walk->frames.items[0]]];
}
