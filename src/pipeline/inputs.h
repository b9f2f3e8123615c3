/* Sorts the operands of a command into programs and profiles, by content. */
#pragma once

#include "pipeline/request.h"

/* Both lists own their strings. A zeroed one is empty. */
struct inputs {
    string_array programs;
    string_array profiles; /* paths, or "-" */
};

/* Adds `operands` and the files listed in `options->files_from`. */
MUST_USE struct error *inputs_collect(struct inputs *inputs, const string_array *operands,
                                      const struct load_options *options,
                                      struct warnings *warnings);
void inputs_deinit(struct inputs *inputs);

/* gmon.out or perf.data in the current folder, or NULL. */
const char *default_profile(void);
