/* Finds the name that a mistyped one was probably meant to be. */
#pragma once

#include "base/text.h"

/* Set `typed`, consider each candidate, then read `best`, which is NULL if none is near. */
struct suggestion {
    struct text typed;
    const char *best;
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
