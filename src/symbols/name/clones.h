/* The copies and pieces of a function that compilers make, such as f.constprop.0 and f.cold. */
#pragma once

#include "model/profile.h"

/* The name of the source function; all of `name` if it is not a clone's. */
struct text without_clone_suffixes(struct text name);

/* Demangles, and finds the origins of, the functions that a profile came with. */
void tidy_recorded_names(struct profile *profile);
