/* Squares the self costs of a callgrind file with its summary, and with the costs of its calls. */
#pragma once

#include "formats/format.h"

/* `summary` has a value for each metric, which is 0 if the file states none. */
void callgrind_reconcile(const struct input *input, struct profile *profile, const double *summary);
