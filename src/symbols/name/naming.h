/* Gives every location its functions, lines and inlined calls. */
#pragma once

#include "symbols/find/bindings.h"

/* Names the locations that have no frames yet. What cannot be named becomes module+0xoffset. */
void name_locations(struct profile *profile, const struct bindings *bindings,
                    const struct symbol_options *options, struct warnings *warnings);
