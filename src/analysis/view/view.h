/*
 * A way of looking at a Profile: one metric, some filters, and what counts as one row.
 *
 * A view changes nothing. Patterns are matched once per function and file when it is made; stacks
 * are filtered as they are read. Every report goes through one:
 *
 *     for (struct stack_walk walk = {.view = view}; stack_walk_next(&walk);)
 *         use(view->node_of_frame[walk.frames.items[0]], walk.value);
 */
#pragma once

#include "base/error.h"
#include "base/warnings.h"
#include "model/calls.h"

enum granularity { BY_FUNCTION, BY_LINE, BY_FILE, BY_MODULE, BY_ADDRESS };

/* Where totals come from. Self values are always measured. */
enum basis { BASIS_MEASURED, BASIS_RECORDED, BASIS_ESTIMATED };

/* Zero is the default throughout. Patterns match a function's name, its file or its module. */
struct view_options {
    const char *metric;
    enum granularity granularity;
    const char *focus, *ignore;         /* keep or discard whole stacks */
    const char *hide, *show;            /* remove frames; their cost goes to the caller */
    const char *show_from, *prune_from; /* cut the callers, or the callees, of a match */
    string_array label_focus, label_ignore;
    bool no_inlines;
    bool keep_clones;
    bool blame_user_code;
    bool mean;
    bool needs_stacks; /* estimate them if the profile has only arcs */
    size_t jobs;
    struct warnings *warnings; /* if set, told when estimated stacks are cut short */
};

/* What a row of a table, or a box in a picture, stands for. */
struct node {
    const char *name;
    const char *module, *file; /* NULL if unknown or not one */
    uint32_t line;             /* by line or address; 0 if unknown */
    uint32_t function;         /* NO_ID by file or module */
    uint32_t frame;            /* the first that counts toward it */
};

/* The frames that a location shows. Walking stacks reads these, which fit the cache. */
struct frame_span {
    uint32_t first, count;
};

struct view {
    const struct profile *profile;
    struct view_options options;
    uint32_t metric;
    enum basis basis;
    bool filtered; /* stacks or frames may be missing */

    const struct samples *samples; /* the profile's, or estimated ones */
    bool has_stacks;               /* else `samples` holds only self costs */
    struct calls calls;            /* if the profile has arcs */

    double total; /* of the metric, before filtering */
    /* What percentages are of: the same, but with negative values counted as positive. */
    double scale;

    ARRAY(struct node) nodes;
    uint32_t *node_of_frame;

    struct frame_span *spans; /* by location */
    uint8_t *frame_marks;
    bool *labels_pass;
    struct samples estimated;
    struct string_pool names;
};

/* `view` must stay in place. It needs view_deinit() even after an error; so does a zeroed one. */
MUST_USE struct error *view_init(struct view *view, const struct profile *profile,
                                 const struct view_options *options);
void view_deinit(struct view *view);

static inline const struct metric *view_metric(const struct view *view)
{
    return &view->profile->metrics.items[view->metric];
}

/* Whether a view has negative values, and so is of a change. */
static inline bool view_is_change(const struct view *view)
{
    return view->scale != view->total;
}

/* The function that a frame counts toward: for a compiler clone, normally its source function. */
static inline uint32_t view_function(const struct view *view, uint32_t frame)
{
    uint32_t function = view->profile->frames.items[frame].function;
    return view->options.keep_clones ? function : view->profile->functions.items[function].origin;
}

/* A function going on in its own clone, or a file calling itself, is not another call. */
static inline bool view_is_same_call(const struct view *view, uint32_t frame, uint32_t neighbour)
{
    const struct frame *frames = view->profile->frames.items;
    uint32_t node = view->node_of_frame[frame];
    return node == view->node_of_frame[neighbour] &&
           (view->nodes.items[node].function == NO_ID ||
            frames[frame].function != frames[neighbour].function);
}

/* Sets `frames` to a sample's frame ids, leaf first. False if the filters leave nothing of it. */
bool view_stack(const struct view *view, size_t row, id_array *frames);
/* The frames of one location that the view shows, innermost first. */
void view_location_frames(const struct view *view, uint32_t location, id_array *frames);

/* Visits the samples that pass the filters and have a value. It frees itself at the end. */
struct stack_walk {
    const struct view *view;
    size_t row, next_row;
    size_t skipped_tail; /* how many of the last rows are left to another walk */
    double value;
    id_array frames;
    bool visits_zeros; /* also samples without a value, which count in a mean */
};

bool stack_walk_next(struct stack_walk *walk);
