/* Fetches files by build ID from the servers in DEBUGINFOD_URLS. Without it, nothing is asked. */
#pragma once

#include "base/containers/array.h"

enum debuginfod_file { DEBUGINFOD_PROGRAM, DEBUGINFOD_DEBUG_DATA };

static inline bool debuginfod_is_asked_for(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    return servers && *servers;
}

/* The path of the cached copy, for the caller to free. Else NULL, with the reason in `tried`. */
char *debuginfod_fetch(enum debuginfod_file kind, const char *build_id, string_array *tried);
