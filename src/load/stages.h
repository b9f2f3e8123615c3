/*
 * The three stages that make a finished Profile, for callers to compose:
 *
 *     read   files to batches of addresses; or batches_add() a profile that came another way
 *     bind   find the file of each module, and check that it is the one that ran
 *     name   name addresses, drop the collector's frames, add the batches up, diagnose
 *
 * A caller may change the draft's profiles between stages. What the last one gives is const.
 */
#pragma once

#include "load/batches.h"
#include "load/inputs.h"
#include "model/stack_order.h"

/* A zeroed one is empty. It needs draft_deinit() even after an error. */
struct draft {
    struct bindings programs; /* those that the user gave: see bindings_give() */
    struct batches batches;
};

/* A zeroed one is empty. */
struct loaded {
    const struct profile *profile;
    struct bindings bindings;
    /* With --base, `profile` is the difference and these are its two sides. Else both are NULL. */
    const struct profile *before, *after;
    struct stack_order order; /* of `profile`, once a report has asked for it */
};

void draft_deinit(struct draft *draft);
MUST_USE struct error *draft_read(struct draft *draft, const struct inputs *inputs,
                                  const struct load_options *options, struct warnings *warnings);
void draft_bind(struct draft *draft, const struct load_options *options, struct warnings *warnings);
/* Empties the draft into `loaded`. */
MUST_USE struct error *draft_name(struct draft *draft, const struct load_options *options,
                                  struct warnings *warnings, struct loaded *loaded);
/* The same with the profiles as they are: named already, or for a caller that needs no names. */
MUST_USE struct error *draft_accept(struct draft *draft, struct warnings *warnings,
                                    struct loaded *loaded);
/* Binds, then names. */
MUST_USE struct error *draft_finish(struct draft *draft, const struct load_options *options,
                                    struct warnings *warnings, struct loaded *loaded);

void loaded_deinit(struct loaded *loaded);
/* Takes the profile away, to be made into another. The caller destroys it. */
struct profile *loaded_take(struct loaded *loaded);
