/* From a command's operands to a finished Profile, through all of stages.h. */
#pragma once

#include "load/stages.h"

/* Each needs the deinit of what it fills even after an error. */

/* All the steps below. */
MUST_USE struct error *load(const string_array *operands, const struct load_options *options,
                            struct warnings *warnings, struct loaded *loaded);

/* The operands and --files-from, or else the profile in the current folder. */
MUST_USE struct error *load_collect(const string_array *operands,
                                    const struct load_options *options, struct warnings *warnings,
                                    struct inputs *inputs);
/* Those of --base. Unless they have programs of their own, they get those of `inputs`. */
MUST_USE struct error *load_collect_base(const struct inputs *inputs,
                                         const struct load_options *options,
                                         struct warnings *warnings, struct inputs *base);
/* Reads, binds and names. */
MUST_USE struct error *load_inputs(const struct inputs *inputs, const struct load_options *options,
                                   struct warnings *warnings, struct loaded *loaded);
/* Takes the profile of `before`, and subtracts it as it is. load() first joins the two builds. */
MUST_USE struct error *load_subtract(struct loaded *loaded, struct loaded *before,
                                     bool drop_negative, struct warnings *warnings);

/* Adds the profile of another build to `new`, with its functions under their new names. */
MUST_USE struct error *load_join_builds(struct loaded *new, struct loaded *old,
                                        struct warnings *warnings);
