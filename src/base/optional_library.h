/*
 * Libraries that are loaded on first use. Linking them would slow every start several times over,
 * and would make one missing package break everything instead of one feature.
 */
#pragma once

#include "base/error.h"

struct library_function {
    const char *name;
    size_t offset; /* of its pointer in the caller's struct */
};

/* LIBRARY_FUNCTION(struct api, cs_open) stands for the member `__typeof__(cs_open) *cs_open`. */
/* clang-format off */
#define LIBRARY_FUNCTION(type, name) {#name, offsetof(type, name)}
/* clang-format on */

struct optional_library {
    const char *sonames[4]; /* tried in order */
    const char *feature;    /* "disassembly" */
    const struct library_function *functions;
    size_t function_count;
};

/* Fills in the function pointers of `api`. The library stays loaded. */
MUST_USE struct error *optional_library_load(const struct optional_library *library, void *api);
