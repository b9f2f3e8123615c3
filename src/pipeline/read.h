/* Reads profile files and adds them up, before anything is named. */
#pragma once

#include "pipeline/request.h"

/* One file, or "-". `*profile` is NULL after an error. */
MUST_USE struct error *read_profile(const char *path, const struct read_options *options,
                                    struct warnings *warnings, struct profile **profile);

/* The sum of one or more files. */
MUST_USE struct error *read_profiles(const string_array *paths, const struct load_options *options,
                                     struct warnings *warnings, struct profile **sum);
