/* Messages on standard error, and what the terminal can show. */
#pragma once

#include "pipeline/request.h"

/* Sets the report's colour and width from where it goes, --color and NO_COLOR. */
void terminal_settle(struct request *request);

/* `program` is the name that starts each line. */
void print_warnings(const char *program, const struct warnings *warnings);
/* Destroys the error. A cancellation prints nothing. */
void print_error(const char *program, struct error *error);
