/*
 * A view with one metric and one side: the numbers that a report reads. A slice borrows its view,
 * so any number of them cost no second matching.
 *
 *     for (struct stack_walk walk = {.slice = slice}; stack_walk_next(&walk);)
 *         use(slice->nodes->of_frame[walk.frames.items[0]], walk.value);
 */
#pragma once

#include "analysis/view/view.h"
#include "base/warnings.h"
#include "model/calls.h"

/* Where totals come from. Self values are always measured. */
enum basis { BASIS_MEASURED, BASIS_RECORDED, BASIS_ESTIMATED };

/* For a profile of two sides (compare/sides.h). */
enum sides {
    SIDES_NET,   /* what the two share cancels */
    SIDES_APART, /* it counts toward `scale` */
    SIDES_LATER, /* the same, and only the later side's samples are read */
};

struct slice_options {
    uint32_t metric;
    bool needs_stacks; /* estimate them if the profile has only arcs */
    enum sides sides;
    const bool *label_sets;        /* by id, the only ones whose samples are read; or NULL */
    const struct nodes *nodes;     /* other rows than the view's; or NULL */
    const struct samples *samples; /* the stacks to use, if any are; or NULL */
    struct warnings *warnings;     /* if set, told when estimated stacks are cut short */
};

struct slice {
    const struct view *view;
    const struct profile *profile; /* the view's */
    const struct nodes *nodes;
    struct slice_options options;
    uint32_t metric;
    enum basis basis;

    const struct samples *samples; /* the profile's, or estimated ones */
    bool has_stacks;               /* else `samples` holds only self costs */
    struct calls calls;            /* if the profile has arcs */
    bool *labels_pass;             /* by label set; NULL if all do */

    double total;  /* of the metric, before filtering */
    double scale;  /* the same, but with negative values counted as positive */
    bool has_base; /* it is a comparison that knows its old total */
    double whole;  /* what percentages are of: the old total, or else `scale` */

    struct samples estimated;
};

/* The metric of that name, or the default for NULL. The error lists the others. */
MUST_USE struct error *choose_metric(const struct profile *profile, const char *name,
                                     uint32_t *metric);

/* `slice` must stay in place. */
void slice_init(struct slice *slice, const struct view *view, struct slice_options options);
/* Another metric of the same samples. */
void slice_init_like(struct slice *slice, const struct slice *model, uint32_t metric);
/* Accepts a zeroed one. */
void slice_deinit(struct slice *slice);

static inline const struct metric *slice_metric(const struct slice *slice)
{
    return &slice->profile->metrics.items[slice->metric];
}

/* Whether a slice has a base or negative values. */
static inline bool slice_is_change(const struct slice *slice)
{
    return slice->has_base || slice->scale != slice->total;
}

/* For --mean, the count that goes with the slice's metric, or else the first. */
uint32_t mean_count_metric(const struct slice *slice);

static inline double mean_per_count(double sum, double count)
{
    return count == 0 ? 0 : sum / count;
}

/* A function going on in its own clone, or a file calling itself, is not another call. */
static inline bool slice_is_same_call(const struct slice *slice, uint32_t frame, uint32_t neighbour)
{
    const struct frame *frames = slice->profile->frames.items;
    uint32_t node = slice->nodes->of_frame[frame];
    return node == slice->nodes->of_frame[neighbour] &&
           (slice->nodes->items[node].function == NO_ID ||
            frames[frame].function != frames[neighbour].function);
}

static inline bool slice_labels_pass(const struct slice *slice, uint32_t labels)
{
    return !slice->labels_pass || slice->labels_pass[labels];
}

/* Sets `frames` to a sample's frame ids, leaf first. False if the filters leave nothing of it. */
bool slice_stack(const struct slice *slice, size_t row, id_array *frames);

/*
 * Visits the samples that pass the filters and have a value. It frees itself at the end, which
 * comes early if the user cancels (base/cancel.h).
 */
struct stack_walk {
    const struct slice *slice;
    size_t row, next_row;

    double value;
    id_array frames;
    bool visits_zeros; /* also samples without a value, which count in a mean */
};
bool stack_walk_next(struct stack_walk *walk);
