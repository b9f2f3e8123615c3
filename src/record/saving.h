/* Saves a recording, which is never lost for want of a place to put it. */
#pragma once

#include "record/heap/series.h"

/* If the output fails, the profile is kept elsewhere, and the error says where. */
MUST_USE struct error *save_recording(const struct profile *profile, struct staged_series *series,
                                      struct output *output);
/* Leaves the scratch folder in place if it holds anything, and says so in `error`. */
MUST_USE struct error *keep_scratch(char **scratch, struct error *error);
