/* What the readers of formats that come with function names and named metrics share. */
#pragma once

#include "formats/format.h"

/* A stack repeats a location's frames for the price of one id, so their number is bounded. */
enum { MAX_INLINE_DEPTH = 1000 };

/* Cuts ":LINE" from the end of `place`; a line out of range gives 0. False if it has none. */
bool take_line_number(struct text *place, uint32_t *line);

/* `file`, a string of the profile or NULL, as a path if it is a file:// URL. */
const char *source_path(struct profile *profile, const char *file);

/*
 * These formats do not say which functions are static. The reader adds all as local; this leaves
 * that only on those with a namesake in another file, so that the rest join across build folders.
 */
void settle_local_functions(struct profile *profile);

/*
 * Adds a metric whose unit is given by name, such as "ms" or "cycles", and returns what its values
 * must be multiplied by. A name that is taken gets a number. The caller keeps within MAX_METRICS.
 */
double add_named_metric(struct profile *profile, const char *name, const char *unit_name);

/* Sets the profile's kind from the names of its metrics. */
void infer_profile_kind(struct profile *profile);
