/* What Tab offers in the shell: commands, options and their values, files and function names. */
#pragma once

#include "cli/command.h"

struct completion {
    const struct profile *profile;
    const char *const *own_words[2]; /* commands that are not in the table; each ends with NULL */
    struct string_pool functions;    /* as patterns; filled on first use */
};

/* A `completer`, whose context is a struct completion. */
size_t complete_line(void *context, const char *typed, struct string_pool *choices);
