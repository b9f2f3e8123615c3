/*
 * From operands to a named, checked Profile:
 *
 *     sort inputs -> read and add -> find programs -> name -> drop collector frames -> diagnose
 */
#pragma once

#include "load/inputs.h"

/* A zeroed one is empty. */
struct loaded {
    struct profile *profile;
    struct bindings bindings;
    /* With --base, `profile` is the difference and these are its two sides. Else both are NULL. */
    struct profile *before, *after;
};

/* Needs loaded_deinit() even after an error. */
MUST_USE struct error *load(const string_array *operands, const struct load_options *options,
                            struct warnings *warnings, struct loaded *loaded);
/* The same from sorted inputs, without --base or --files-from. */
MUST_USE struct error *load_inputs(const struct inputs *inputs, const struct load_options *options,
                                   struct warnings *warnings, struct loaded *loaded);
/* Everything after reading, for a `loaded->profile` that the caller supplied. */
MUST_USE struct error *load_finish(const struct load_options *options, struct warnings *warnings,
                                   struct loaded *loaded);
void loaded_deinit(struct loaded *loaded);
