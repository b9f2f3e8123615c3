/* What the records of our perf events mean for the recording. */
#pragma once

#include "record/sampler/state.h"

/* The time at which a whole record from rings_take() was written. */
int64_t perf_record_stamp(struct bytes record);
/* `family_of_event` leads from an event's id to the thread that it was opened for. */
void follow_perf_record(struct sampler *sampler, const struct map *family_of_event,
                        struct bytes record);
