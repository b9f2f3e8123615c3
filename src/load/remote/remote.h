/* Fetches profiles from servers, all at once, and saves them to be read like any file. */
#pragma once

#include "load/options.h"

/*
 * Sets `paths[i]`, for the caller to free, to where the profile of URL `i` was saved. A server that
 * fails gets NULL and a warning; it is an error only if all do. Without a `program`, the servers
 * are asked for the names of addresses too.
 */
MUST_USE struct error *remote_fetch(const string_array *urls, const char *program,
                                    const struct load_options *options, struct warnings *warnings,
                                    char **paths);
