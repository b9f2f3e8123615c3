/* The processes that tracing would harm. Each reason is a clause such as "it is a debugger". */
#pragma once

#include "record/sampler/code_files.h"
#include "record/tracing/tracee.h"

/* Why a process must not have a tracer, by the program that it runs; or NULL. */
const char *program_hazard(const struct binary *program, pid_t pid);

/*
 * How many seccomp filters a thread may have and still be asked for a timer: those that bind us
 * too. A filter of its own could answer the call by killing it.
 */
uint64_t count_shared_filters(pid_t target);

/* Whether a thread that has just begun a program lacks privileges because it is traced. */
bool was_denied_privileges(const struct thread_status *status);
/* Has it begin that program again, as soon as it is let go. */
bool arrange_second_exec(struct tracee *tracee);
