/* Turns what the sampler has gathered into a profile that is ready to be named. */
#pragma once

#include "record/sampler/state.h"

/* Finishes the threads that still run, labels the samples, and says what the recording lacks. */
void sum_up(struct sampler *sampler, int64_t root_time_before);
