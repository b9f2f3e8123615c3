/* Messages on standard error, and what the terminal can show. */
#pragma once

#include "pipeline/request.h"

/* Sets the report's colour and width from where it goes, --color and NO_COLOR. */
void terminal_settle(struct request *request);

/* `program` is the name that starts each line. */
void print_warnings(const char *program, const struct warnings *warnings);
/* Destroys the error. A cancellation prints nothing. */
void print_error(const char *program, struct error *error);
/* Prints and releases the warnings and the error, if any. Returns 0, or one of the two statuses. */
int print_ending(const char *program, struct warnings *warnings, struct error *error,
                 int usage_status, int failure_status);

/* For AUTO(). */
void progress_release(struct progress **progress);
