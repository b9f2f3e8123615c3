/* Runs independent tasks on several threads. */
#pragma once

#include "base/memory.h"

/* `worker` is below parallel_workers(), and no two running tasks share one. */
typedef void parallel_task(void *context, size_t task, size_t worker);

/* How many threads `jobs` (0: one per available core) means for this many tasks; at least 1. */
size_t parallel_workers(size_t jobs, size_t task_count);
/* Starts tasks 0 to `task_count` - 1 in order and returns when all are done. */
void parallel_for(size_t jobs, size_t task_count, parallel_task *run, void *context);
