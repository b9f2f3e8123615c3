/*
 * What a user's text selects. Text that is a name as some report prints it, shortened or not, and
 * has pattern characters stands for that name alone. Any other text is a regular expression.
 * web/names.js has the same rules.
 */
#pragma once

#include "base/pattern.h"
#include "model/profile.h"

struct selector {
    const char *text;
    bool *is_named;          /* by function: the text is a form of its name */
    struct map named_places; /* the files and modules, by address, that the text names */
    struct pattern *pattern; /* NULL if the text is taken literally */
};

/* A bad expression is a usage error that names `option`. Needs selector_deinit() even then. */
MUST_USE struct error *selector_init(struct selector *selector, const struct profile *profile,
                                     const char *text, const char *option);
void selector_deinit(struct selector *selector);

/* `name` is the function's, or that of a row made from it. `function` may be NO_ID. */
bool selects_name(struct selector *selector, uint32_t function, const char *name);
/*
 * `place` is a module's name or a file's path, and a string of the profile, or NULL. Folders count
 * only if the text has a slash.
 */
bool selects_place(struct selector *selector, const char *place);
