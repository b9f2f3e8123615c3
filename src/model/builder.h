/*
 * Fills a Profile. Each `profile_add_*` that returns an id interns: adding the same thing again
 * gives the same id. Strings inside the structs passed here must come from profile_string() or
 * profile_text() of the same profile.
 */
#pragma once

#include "model/profile.h"

/* More value columns than any collector writes. It keeps the table of a small file small. */
enum { MAX_METRICS = 64 };

/* Interns a string. NULL and empty strings give NULL. Text ends at its first NUL. */
const char *profile_string(struct profile *profile, const char *string);
const char *profile_text(struct profile *profile, struct text text);

/* Adds a column, with zeros for existing samples. The caller keeps within MAX_METRICS. */
uint32_t profile_add_metric(struct profile *profile, const char *name, enum unit unit);
/* Keeps only the given columns, in the given order. */
void profile_select_metrics(struct profile *profile, struct ids metrics);

/* `name` defaults to the base name of the path. */
uint32_t profile_add_module(struct profile *profile, struct module module);
/* `linkage_name` defaults to `name`. `origin` is ignored: set it afterwards for a clone. */
uint32_t profile_add_function(struct profile *profile, struct function function);

/* A location that is still to be named. */
uint32_t profile_add_location(struct profile *profile, struct address address);
/* The same for many addresses, faster, because their cache misses overlap. */
void profile_add_locations(struct profile *profile, const struct address *addresses, size_t count,
                           uint32_t *ids);
/* A location whose frames, innermost first, the profile itself gives. */
uint32_t profile_add_named_location(struct profile *profile, struct address address,
                                    const struct frame *frames, size_t count);
/* A location that is nothing but one frame. */
uint32_t profile_add_frame_location(struct profile *profile, struct frame frame);
/* Gives frames to a location that has none. `frames` must not point into the profile. */
void profile_name_location(struct profile *profile, uint32_t location, const struct frame *frames,
                           size_t count);

uint32_t profile_add_label(struct profile *profile, struct label label);
/* Sorts `labels` in place. */
uint32_t profile_add_label_set(struct profile *profile, uint32_t *labels, size_t count);

/* `stack` is leaf first; an empty one becomes "[no stack]". There is one value per metric. */
uint32_t profile_add_sample(struct profile *profile, struct ids stack, uint32_t labels,
                            const double *values);
/* The location that stands for an empty stack. */
uint32_t profile_add_no_stack(struct profile *profile);
/* The location of a frame that stands for no code, such as TRUNCATED_MARK. */
uint32_t profile_add_mark(struct profile *profile, const char *name);
/* `costs` has one value per metric, or is NULL for EVIDENCE_COUNTED_ARCS. */
void profile_add_arc(struct profile *profile, struct arc arc, const double *costs);
/* Copies the histogram, or adds it to one of the same shape. */
void profile_add_histogram(struct profile *profile, const struct histogram *histogram);
void profile_add_comment(struct profile *profile, const char *comment);
/* Keeps a warning with the profile, if it is of a kind that is saved. */
void profile_add_caveat(struct profile *profile, struct warning warning);
void profile_add_origin(struct profile *profile, const char *name, const char *format);

/* Replaces each sample's stack by what `rewrite` leaves in `stack`, and adds up equal results. */
typedef void stack_rewriter(void *context, uint32_t labels, id_array *stack);
void profile_rewrite_stacks(struct profile *profile, stack_rewriter *rewrite, void *context);
