/* The terminal: what it can show, its Ctrl-C, and messages on standard error. */
#pragma once

#include <signal.h>

#include "run/request.h"

/* Sets the report's colour and width from where it goes, --color and NO_COLOR. */
void terminal_settle(struct request *request);
/* The same for a report that goes to `fd`, whatever the request's output. */
void terminal_settle_for(struct request *request, int fd);
/* Chooses a pager, if the report is text for a terminal. */
void terminal_choose_pager(struct request *request);
/* In columns; COLUMNS, or else 80, if the terminal does not say. */
size_t terminal_width(int fd);
/* Whether an output of this name is standard output, and that is a terminal. */
bool is_terminal_output(const char *path);

/* Between these, Ctrl-C only sets the flag of base/cancel.h. It still ends a program we start. */
void interrupt_catch(struct sigaction *before);
void interrupt_restore(const struct sigaction *before);

/* `program` is the name that starts each line. */
void print_warnings(const char *program, const struct warnings *warnings);
/* Destroys the error. A cancellation prints nothing. */
void print_error(const char *program, struct error *error);
/* Prints and releases the warnings and the error, if any. Returns 0, or one of the two statuses. */
int print_ending(const char *program, struct warnings *warnings, struct error *error,
                 int usage_status, int failure_status);
