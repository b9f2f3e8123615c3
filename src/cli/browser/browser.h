/*
 * The terminal browser. Keys lead from place to place (pane.h); each place is made into a pane from
 * the analyses of its choices (study.h), which are those that the commands use.
 */
#pragma once

#include "run/run.h"

/* An error unless standard output is a terminal and ncursesw can be loaded. */
MUST_USE struct error *browser_check(void);
/* Runs until the user quits. The request gives the first screen; its time must not have been cut.
 */
MUST_USE struct error *browse(const struct request *request, struct loaded *loaded,
                              struct warnings *warnings);
