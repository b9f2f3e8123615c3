/* Says when a loaded profile cannot be trusted, how much of it is affected, and what to do. */
#pragma once

#include "symbols/find/bindings.h"

void diagnose(const struct profile *profile, const struct bindings *bindings,
              struct warnings *warnings);

/* The part of that about whether the code has the right names. */
void diagnose_modules(const struct profile *profile, const struct bindings *bindings,
                      struct warnings *warnings);
