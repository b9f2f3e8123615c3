/* Why the kernel refuses a method of sampling, and the smallest change that would allow it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* `cause` is the errno of the refusal. */
NEW_ERROR struct error *error_perf_refused(pid_t target, int cause);
NEW_ERROR struct error *error_tracing_refused(pid_t target, int cause);
