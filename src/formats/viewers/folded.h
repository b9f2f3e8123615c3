#pragma once

#include "formats/format.h"

/* Whether most lines are a name and a number, which alone does not make them folded stacks. */
bool could_be_flat_folded(const struct input *input);
