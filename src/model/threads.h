/* A sample's thread and process are labels, so that filters and other tools see them too. */
#pragma once

#include "model/profile.h"

#define THREAD_LABEL "thread"
#define THREAD_ID_LABEL "tid"
#define PROCESS_LABEL "process"
#define PROCESS_ID_LABEL "pid"

/* Names are the profile's own strings. They are NULL, and ids negative, where unknown. */
uint32_t profile_add_thread(struct profile *profile, const char *process, int64_t pid,
                            const char *thread, int64_t tid);
