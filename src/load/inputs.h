/* Sorts the operands of a command into programs and profiles, by content. */
#pragma once

#include "load/options.h"

/* Both lists own their strings. A zeroed one is empty. */
struct inputs {
    string_array programs;
    string_array profiles; /* paths, or "-" */
    /* Set beforehand if a program from elsewhere will name these profiles, so no server need. */
    const char *program_given;
};

/* Adds `operands` and those listed in `options->files_from`. URLs are fetched and saved. */
MUST_USE struct error *inputs_collect(struct inputs *inputs, const string_array *operands,
                                      const struct load_options *options,
                                      struct warnings *warnings);
void inputs_deinit(struct inputs *inputs);

/* A usage error if the output would replace this program or profile and may not. */
MUST_USE struct error *output_guard_check(const struct output_guard *output, const char *input);
/* Makes the output one of the profiles, once, if it is a running sum that exists. */
void inputs_add_running_sum(struct inputs *inputs, const struct output_guard *output);

/* gmon.out, perf.data or hotarc.pb.gz in the current folder, or NULL. */
const char *default_profile(void);
