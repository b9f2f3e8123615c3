/*
 * Front ends that stand in for the old tools, with their options, arithmetic and printers. Nothing
 * outside this folder depends on them. routines/ is the call graph that gprof and Solaris's share.
 */
#pragma once

#include "cli/command.h"

/* Ends with NULL. */
extern const struct command *const compat_commands[];
