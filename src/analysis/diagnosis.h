/* Says when a loaded profile cannot be trusted, how much of it is affected, and what to do. */
#pragma once

#include "symbols/bindings.h"

void diagnose(const struct profile *profile, const struct bindings *bindings,
              struct warnings *warnings);
