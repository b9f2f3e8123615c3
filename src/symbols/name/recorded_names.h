/* The names that a profile came with. */
#pragma once

#include "model/profile.h"

/* Demangles them, and finds the origins of clones. */
void tidy_recorded_names(struct profile *profile);
